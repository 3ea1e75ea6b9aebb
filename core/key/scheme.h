/* The one table of schemes. A scheme is a rule for drawing, a score, and the score's law. */
#pragma once

#include "base.h"

typedef enum { FM_RULE_PF, FM_RULE_SOFTMAX, FM_RULE_GREEN, FM_RULE_DIGITS } fm_rule;

typedef enum {
  FM_SCORE_RACE,
  FM_SCORE_GREEN,
  FM_SCORE_DIGITS,
  FM_SCORE_PHILOX,
  FM_SCORE_MURMUR,
  FM_SCORE_HASHED_LAYERS,
  FM_SCORE_TABLE_LAYERS,
  FM_SCORE_KINDS
} fm_score_kind;

/* The names of a key file, in the order that it is written in. */
typedef enum {
  FM_FORMAT,
  FM_SCHEME,
  FM_UNITS,
  FM_CONTEXT,
  FM_VARIANTS,
  FM_GAMMA,
  FM_DELTA,
  FM_SEED_BITS,
  FM_BITS,
  FM_MIX,
  FM_HISTORY,
  FM_TABLE_SIZE,
  FM_TOKENIZER,
  FM_FINGERPRINT,
  FM_SPLITTING,
  FM_KEY_ID,
  FM_SECRET,
  FM_SETTING_COUNT
} fm_setting;

extern const char *const fm_setting_names[FM_SETTING_COUNT];

/* What sets another engine's scheme apart. Only that engine draws by it, and it marks each context
 * once, so a repeat is a repeated context and not a repeated pair. */
typedef struct {
  size_t least_words, most_words; /* Of 64 bits, in the secret. */
  bool pads;                      /* Its detector also scores the tokens with no full context. */
  size_t most_scored;             /* Where its detector stops. 0: never. */
  uint32_t decoys; /* Its hash is too weak for its law: see detect/decoys.h. How many to try. */
} fm_recipe;

typedef struct {
  const char *name;
  uint32_t number;
  fm_rule rule;
  fm_score_kind score;
  unsigned settings; /* A bit for each of FM_UNITS to FM_TABLE_SIZE that applies. */
  uint32_t default_context;
  bool always_seeded;
  const fm_recipe *recipe; /* NULL for our own schemes. */
} fm_scheme;

flipmark_status fm_scheme_find(const char *name, const fm_scheme **scheme);

static inline bool fm_scheme_has(const fm_scheme *scheme, fm_setting setting) {
  return setting < FM_UNITS || setting > FM_TABLE_SIZE || scheme->settings >> setting & 1;
}
