/* SGLang's Gumbel marks, on MurmurHash3. With two keys, each context takes one of them. */
#include "schemes/scheme.h"

static fm_scorer *scorer(const fm_backend *backend) { return backend->score_murmur; }
static fm_noise_namer *noise_namer(const fm_backend *backend) { return backend->name_murmur_noise; }

static fm_law law(const flipmark_key_info *settings, const fm_imported *mark) {
  (void)settings, (void)mark;
  return fm_gamma_law(1);
}

#define RECIPE(keys)                                                                               \
  &(const fm_recipe){.least_words = (keys),                                                        \
                     .most_words = (keys),                                                         \
                     .most_scored = 4096,                                                          \
                     .noise_namer = noise_namer}

const fm_scheme fm_sglang_gumbel = {
    .name = "sglang-gumbel",
    .number = 18,
    .settings = 1 << FM_CONTEXT,
    .recipe = RECIPE(1),
    .scorer = scorer,
    .law = law,
};

const fm_scheme fm_sglang_dual_gumbel = {
    .name = "sglang-dual-gumbel",
    .number = 19,
    .settings = 1 << FM_CONTEXT | 1 << FM_MIX,
    .recipe = RECIPE(2),
    .scorer = scorer,
    .law = law,
};
