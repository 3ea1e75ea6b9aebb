/* How one position's score is distributed when the text was made without the key. */
#pragma once

#include "key/key.h"
#include "simd/backend.h"

typedef struct fm_law fm_law;
struct fm_law {
  double mean, deviation;
  /* ln P(the sum of `count` scores >= `sum`), or a bound above it. */
  double (*ln_tail)(const fm_law *law, size_t count, double sum);
  fm_tilt (*tilt)(const fm_law *law, double mean);
  double shape; /* The number of coins in a score, or the weight of one of its two times. */
};

fm_law fm_law_of(const flipmark_key *key);

static inline void fm_note_evidence(const fm_law *law, double score, flipmark_evidence *evidence) {
  evidence->excess = (float)((score - law->mean) / law->deviation);
  evidence->scored = true;
}

fm_scoring fm_scoring_of(const flipmark_key *key, uint32_t variant);
