/* How one position's score is distributed when the text was made without the key. */
#pragma once

#include "base.h"

/* The log of how much likelier a score is under a greater mean: slope * score - cost. */
typedef struct {
  double slope, cost;
} fm_tilt;

typedef struct fm_law fm_law;
struct fm_law {
  double mean, deviation;
  /* ln P(the sum of `count` scores >= `sum`), or a bound above it. */
  double (*ln_tail)(const fm_law *law, size_t count, double sum);
  fm_tilt (*tilt)(const fm_law *law, double mean);
  double shape;       /* What else the functions need, such as the number of coins in a score. */
  bool has_long_tail; /* Above its mean, a sum's tail is about a normal one, or longer. */
};

/* The sum of this many Exp(1) times. */
fm_law fm_gamma_law(double times);
/* The number of heads. */
fm_law fm_coin_law(double count, double chance);
/* A weighted mean of two Exp(1) times. */
fm_law fm_blend_law(double weight);

/* The tilt to a passage's mean, or to two deviations: expecting more of every passage would shatter
 * the weaker ones. */
static inline fm_tilt fm_tilt_to(const fm_law *law, double mean) {
  return law->tilt(law, MIN(mean, law->mean + 2 * law->deviation));
}

static inline void fm_note_evidence(const fm_law *law, double score, flipmark_evidence *evidence) {
  evidence->excess = (float)((score - law->mean) / law->deviation);
  evidence->scored = true;
}
