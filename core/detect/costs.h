/* Roughly what each step takes, in seconds of one core with AVX2. They decide only estimates and
 * how often a caller is polled. */
#pragma once

#include "key/key.h"

#define FM_BYTES_A_TOKEN 4.0

#define FM_SPLIT_COST 5e-9  /* A byte. The rest are for a token. */
#define FM_REPEAT_COST 5e-9 /* At one width. */
#define FM_SCORE_COST 2.5e-8
#define FM_DECOY_COST 1e-9  /* For each decoy. */
#define FM_MODEL_COST 5e-3  /* A small model's, on a CPU. */
#define FM_RIVALS_COST 1e-6 /* Of scoring the token with its rivals. */

/* Of betting on every seed, for one variant. */
static inline double fm_seeded_cost(const flipmark_key *key) {
  return key->info.bits ? 7e-6 : 5e-6;
}
