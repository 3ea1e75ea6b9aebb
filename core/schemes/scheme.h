/* A scheme is a row that carries its own draw, score and law. Nothing else asks which one it has.
 */
#pragma once

#include "logits/draw.h"
#include "stats/law.h"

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
  FM_PUBLIC_KEY,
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

  /* Each of these may be NULL. */
  flipmark_status (*prepare)(fm_imported *mark); /* Works out what follows from the secret. */
  fm_noise_namer *(*noise_namer)(const fm_backend *backend); /* If contexts can share noise. */
  fm_decoy_counter *(*decoy_counter)(const fm_backend *backend);
} fm_recipe;

/* A position that the key has a say in. */
typedef struct {
  const flipmark_key_info *settings;
  const fm_secret *secret; /* The key's, or the open block's. */
  uint32_t variant;
  const flipmark_token *context;
  uint32_t place; /* In the open block. */
} fm_position;

typedef struct {
  const char *name;
  uint32_t number;
  unsigned settings; /* A bit for each of FM_UNITS to FM_TABLE_SIZE that applies. */
  uint32_t default_context;
  bool always_seeded;

  /* Puts the key's part into a draw that has only fresh noise. */
  void (*draw)(const fm_position *at, fm_draw *draw);
  /* Refuses logits that the key cannot draw from. NULL: any will do. */
  flipmark_status (*check_row)(const flipmark_key_info *settings, const fm_row *row);
  flipmark_rule rule;      /* The law of its draws, marked or fresh. */
  bool biases_logits;      /* It leaves the noise fresh, so it has no use for warm-up or repeats. */
  bool races;              /* Each pair has a wait, which a model can weigh and `ensure` can buy. */
  bool noise_serves_once;  /* To reuse it once the chosen token is masked would bias the draw. */
  const char *gpu_kernel;  /* NULL if it draws only on the host. */
  const fm_recipe *recipe; /* In place of `draw`, for another engine's scheme. */

  fm_scorer *(*scorer)(const fm_backend *backend);
  fm_law (*law)(const flipmark_key_info *settings, const fm_imported *mark);
  /* For a scheme with seeds. */
  bool scores_repeats; /* Its noise goes by place, so a repeated pair is new evidence. */
  double least_excess; /* The boldest bets double this, in nats a token. */
} fm_scheme;

/* Fails if there is none of that name, or if its row lacks an operation. */
flipmark_status fm_scheme_find(const char *name, const fm_scheme **scheme);
flipmark_status fm_scheme_check(const fm_scheme *scheme);

static inline fm_stream fm_position_stream(const fm_position *at, fm_purpose purpose) {
  return fm_stream_at(at->secret, purpose, at->variant, at->context, at->settings->context);
}

static inline bool fm_scheme_has(const fm_scheme *scheme, fm_setting setting) {
  return setting < FM_UNITS || setting > FM_TABLE_SIZE || scheme->settings >> setting & 1;
}
