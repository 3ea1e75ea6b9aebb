/* `pf` and `gumbel`: each token has a keyed wait, and the two differ only in how the race is run.
 */
#include "schemes/scheme.h"

static void draw(const fm_position *at, fm_draw *draw) {
  draw->noise = fm_position_stream(at, FM_RACE);
}

static fm_scorer *scorer(const fm_backend *backend) { return backend->score_race; }

static fm_law law(const flipmark_key_info *settings, const fm_imported *mark) {
  (void)settings, (void)mark;
  return fm_gamma_law(1);
}

#define RACE                                                                                       \
  .settings = 1 << FM_UNITS | 1 << FM_CONTEXT | 1 << FM_VARIANTS | 1 << FM_SEED_BITS,              \
  .default_context = 4, .draw = draw, .races = true, .gpu_kernel = "race", .scorer = scorer,       \
  .law = law, .least_excess = 0.5

const fm_scheme fm_pf = {.name = "pf", .number = 1, .rule = FLIPMARK_RULE_PF, RACE};
const fm_scheme fm_gumbel = {.name = "gumbel", .number = 2, .rule = FLIPMARK_RULE_SOFTMAX, RACE};
