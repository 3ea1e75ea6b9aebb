#include "schemes/scheme.h"

#include <stdio.h>
#include <strings.h>

const char *const fm_setting_names[FM_SETTING_COUNT] = {
    "format",    "scheme",      "units",     "context",    "variants", "gamma",
    "delta",     "seed-bits",   "bits",      "mix",        "history",  "table-size",
    "tokenizer", "fingerprint", "splitting", "public-key", "id",       "secret"};

extern const fm_scheme fm_pf, fm_gumbel, fm_green_red, fm_unigram, fm_cgz, fm_vllm_gumbel,
    fm_vllm_dual_gumbel, fm_sglang_gumbel, fm_sglang_dual_gumbel, fm_sglang_synthid,
    fm_transformers_synthid;

static const fm_scheme *const schemes[] = {
    &fm_pf,
    &fm_gumbel,
    &fm_green_red,
    &fm_unigram,
    &fm_cgz,
    &fm_vllm_gumbel,
    &fm_vllm_dual_gumbel,
    &fm_sglang_gumbel,
    &fm_sglang_dual_gumbel,
    &fm_sglang_synthid,
    &fm_transformers_synthid,
};

flipmark_status fm_scheme_check(const fm_scheme *scheme) {
  const fm_recipe *recipe = scheme->recipe;
  const char *missing = NULL;
  if (!recipe && !(scheme->draw && scheme->rule)) missing = "draw";
  if (recipe && recipe->decoys && !recipe->decoy_counter) missing = "count of decoys";
  if (fm_scheme_has(scheme, FM_SEED_BITS) && scheme->least_excess <= 0) missing = "bets";
  if (!scheme->scorer) missing = "score";
  if (!scheme->law) missing = "law";
  if (!missing) return FLIPMARK_OK;
  return FAIL(ARGUMENT, "the scheme %s has no %s; its row must be completed", scheme->name,
              missing);
}

flipmark_status fm_scheme_find(const char *name, const fm_scheme **scheme) {
  for (size_t i = 0; i < COUNT_OF(schemes); i++)
    if (strcasecmp(name, schemes[i]->name) == 0) return fm_scheme_check(*scheme = schemes[i]);
  char names[256];
  int length = 0;
  for (size_t i = 0; i < COUNT_OF(schemes); i++)
    if (schemes[i]->draw)
      length += snprintf(names + length, sizeof names - (size_t)length, " %s", schemes[i]->name);
  /* No scheme's name has a digit, and a damaged file may have run its secret into this one. */
  return FAIL(ARGUMENT, "'%.32s' is not a scheme; choose from:%s",
              strpbrk(name, "0123456789") ? "..." : name, names);
}
