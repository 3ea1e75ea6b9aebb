/* `green-red`, and `unigram`, which is the same with no context: keyed tokens gain a bias. */
#include "schemes/scheme.h"

static void draw(const fm_position *at, fm_draw *draw) {
  draw->green = fm_position_stream(at, FM_GREEN);
  draw->green_limit = (uint32_t)(256 * at->settings->gamma);
  draw->bias = (float)at->settings->delta;
}

static fm_scorer *scorer(const fm_backend *backend) { return backend->score_green; }

static fm_law law(const flipmark_key_info *settings, const fm_imported *mark) {
  (void)mark;
  return fm_coin_law(1, settings->gamma);
}

enum { SETTINGS = 1 << FM_VARIANTS | 1 << FM_GAMMA | 1 << FM_DELTA };
#define GREEN                                                                                      \
  .draw = draw, .rule = FLIPMARK_RULE_SOFTMAX, .biases_logits = true, .gpu_kernel = "green",       \
  .scorer = scorer, .law = law

const fm_scheme fm_green_red = {.name = "green-red",
                                .number = 3,
                                .settings = SETTINGS | 1 << FM_CONTEXT,
                                .default_context = 1,
                                GREEN};
const fm_scheme fm_unigram = {.name = "unigram", .number = 4, .settings = SETTINGS, GREEN};
