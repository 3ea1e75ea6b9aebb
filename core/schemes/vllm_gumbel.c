/* vLLM's Gumbel marks, on Philox. With two keys, a score is a weighted mean of both keys'. */
#include "schemes/scheme.h"

static fm_scorer *scorer(const fm_backend *backend) { return backend->score_philox; }

static fm_law law(const flipmark_key_info *settings, const fm_imported *mark) {
  (void)settings;
  return mark->mix > 0 ? fm_blend_law(mark->mix) : fm_gamma_law(1);
}

const fm_scheme fm_vllm_gumbel = {
    .name = "vllm-gumbel",
    .number = 16,
    .settings = 1 << FM_CONTEXT,
    .recipe = &(const fm_recipe){.least_words = 1, .most_words = 1, .pads = true},
    .scorer = scorer,
    .law = law,
};

const fm_scheme fm_vllm_dual_gumbel = {
    .name = "vllm-dual-gumbel",
    .number = 17,
    .settings = 1 << FM_CONTEXT | 1 << FM_MIX,
    .recipe = &(const fm_recipe){.least_words = 2, .most_words = 2, .pads = true},
    .scorer = scorer,
    .law = law,
};
