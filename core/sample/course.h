/* The arithmetic of `ensure`: how much evidence is missing, and what price would buy it. */
#pragma once

#include "base.h"

enum { FM_PRICES = 4 }; /* 2, 1, 1/2 and 1/4. */

/* What a token of this response has lately offered at each price: its score's mean excess over 1.
 */
typedef struct {
  float sums[FM_PRICES], weight;
} fm_openness;

fm_openness fm_openness_at_first(void);
/* `gaps` are those of the other candidates below the best, in nats. */
void fm_openness_add(fm_openness *openness, const float *gaps, size_t count);

typedef struct {
  uint32_t deadline; /* In visible tokens. */
  double deviations; /* That a sum of scores must lie above its mean. */
} fm_aim;

/* `ln_price` is what the detector will charge this key for its variants and its short context. */
fm_aim fm_aim_at(uint32_t deadline, double ln_price);

/* The visible tokens that must hold a mark by themselves, some of them not yet written. */
typedef struct {
  size_t start, end;
} fm_lap;

fm_lap fm_lap_at(const fm_aim *aim, size_t written);

typedef struct {
  double enough;  /* A temperature from which the evidence to be expected will do. */
  double price;   /* What to pay below that: more, since luck may be bad. */
  double neutral; /* The score of a new pair that leaves the evidence as it was. */
} fm_offer;

/* `scored` and `sum` are the lap's so far. */
fm_offer fm_offer_for(const fm_aim *aim, const fm_openness *openness, size_t written, double scored,
                      double sum);
