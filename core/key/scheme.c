#include "key/scheme.h"
#include "key/engine.h"

#include <stdio.h>
#include <strings.h>

const char *const fm_setting_names[FM_SETTING_COUNT] = {
    "format",    "scheme",      "units",     "context", "variants", "gamma",
    "delta",     "seed-bits",   "bits",      "mix",     "history",  "table-size",
    "tokenizer", "fingerprint", "splitting", "id",      "secret"};

enum {
  RACE = 1 << FM_UNITS | 1 << FM_CONTEXT | 1 << FM_VARIANTS | 1 << FM_SEED_BITS,
  GREEN = 1 << FM_VARIANTS | 1 << FM_GAMMA | 1 << FM_DELTA,
  DIGITS = 1 << FM_SEED_BITS | 1 << FM_BITS,
  ONE_KEY = 1 << FM_CONTEXT,
  TWO_KEYS = ONE_KEY | 1 << FM_MIX,
  LAYERS = 1 << FM_CONTEXT | 1 << FM_HISTORY,
};

#define IMPORTED(title, code, kind, names, ...)                                                    \
  {                                                                                                \
    .name = (title), .number = (code), .score = (kind), .settings = (names),                       \
    .recipe = &(const fm_recipe) {                                                                 \
      __VA_ARGS__                                                                                  \
    }                                                                                              \
  }

static const fm_scheme schemes[] = {
    {"pf", 1, FM_RULE_PF, FM_SCORE_RACE, RACE, 4, false, NULL},
    {"gumbel", 2, FM_RULE_SOFTMAX, FM_SCORE_RACE, RACE, 4, false, NULL},
    {"green-red", 3, FM_RULE_GREEN, FM_SCORE_GREEN, GREEN | 1 << FM_CONTEXT, 1, false, NULL},
    {"unigram", 4, FM_RULE_GREEN, FM_SCORE_GREEN, GREEN, 0, false, NULL},
    {"cgz", 5, FM_RULE_DIGITS, FM_SCORE_DIGITS, DIGITS, 0, true, NULL},
    IMPORTED("vllm-gumbel", 16, FM_SCORE_PHILOX, ONE_KEY, 1, 1, .pads = true),
    IMPORTED("vllm-dual-gumbel", 17, FM_SCORE_PHILOX, TWO_KEYS, 2, 2, .pads = true),
    IMPORTED("sglang-gumbel", 18, FM_SCORE_MURMUR, ONE_KEY, 1, 1, .most_scored = 4096),
    IMPORTED("sglang-dual-gumbel", 19, FM_SCORE_MURMUR, TWO_KEYS, 2, 2, .most_scored = 4096),
    IMPORTED("sglang-synthid", 20, FM_SCORE_HASHED_LAYERS, LAYERS, 2, FM_MOST_WORDS, .decoys = 960),
    IMPORTED("transformers-synthid", 21, FM_SCORE_TABLE_LAYERS, LAYERS | 1 << FM_TABLE_SIZE, 2,
             FM_MOST_WORDS, .decoys = 7680),
};

flipmark_status fm_scheme_find(const char *name, const fm_scheme **scheme) {
  for (*scheme = schemes; *scheme < schemes + COUNT_OF(schemes); ++*scheme)
    if (strcasecmp(name, (*scheme)->name) == 0) return FLIPMARK_OK;
  char names[256];
  int length = 0;
  for (size_t i = 0; i < COUNT_OF(schemes) && !schemes[i].recipe; i++)
    length += snprintf(names + length, sizeof names - (size_t)length, " %s", schemes[i].name);
  /* No scheme's name has a digit, and a damaged file may have run its secret into this one. */
  return FAIL(ARGUMENT, "'%.32s' is not a scheme; choose from:%s",
              strpbrk(name, "0123456789") ? "..." : name, names);
}
