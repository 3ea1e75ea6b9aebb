#include "sample/course.h"

#include <math.h>

/* These were tuned on SmolLM2-360M-Instruct's answers to ordinary questions. */

/* A chat model's openness, and how many tokens of a response's own it is worth. */
static const float USUAL_OPENNESS[FM_PRICES] = {1.1F, 0.62F, 0.28F, 0.12F}, USUAL_WEIGHT = 16;
/* In nats. It pays for the detector's searches, and for text that splits otherwise once saved. */
static const double MARGIN = 2.5;
/* Bad luck to allow for, in deviations of the scores to come: to be on course, and when paying. */
static const double HOPEFUL = 0.5, CAREFUL = 1.5;
/* The last tokens before a deadline may offer no choice, so it aims early, and a little high. */
static const double EARLY = 12, LEAST_TIME = 8, SPARE_SCORE = 4;
/* As shares of the deadline: a short answer should pay nothing for a mark that it cannot hold. */
static const double QUIET = 0.06, RAMP = 0.15;
static const double HIGHEST_PRICE = 2.5;

fm_openness fm_openness_at_first(void) {
  fm_openness openness = {.weight = USUAL_WEIGHT};
  for (size_t i = 0; i < FM_PRICES; i++) openness.sums[i] = USUAL_OPENNESS[i] * USUAL_WEIGHT;
  return openness;
}

/* A rival of weight w adds w (1 - ln w) / 2 while all are light. The logarithm makes that right,
 * within 6%, for any number of equal ones too. */
void fm_openness_add(fm_openness *openness, const float *gaps, size_t count) {
  const float kept = 1 - 1 / 128.0F;
  float light[FM_PRICES] = {0};
  for (size_t i = 0; i < count; i++) {
    float depth = gaps[i] / 2, weight = expf(-depth);
    for (size_t price = 0; price < FM_PRICES; price++, weight *= weight, depth *= 2)
      light[price] += weight * (1 + depth);
  }
  for (size_t price = 0; price < FM_PRICES; price++)
    openness->sums[price] = kept * openness->sums[price] + logf(1 + 0.6F * light[price]);
  openness->weight = kept * openness->weight + 1;
}

static double price_of(const fm_openness *openness, double excess) {
  double wanted = excess * openness->weight, price = 2;
  size_t i = 0;
  for (; i + 1 < FM_PRICES && wanted < openness->sums[i + 1]; i++) price /= 2;
  double above = openness->sums[i], below = i + 1 < FM_PRICES ? openness->sums[i + 1] : 0;
  double lower = i + 1 < FM_PRICES ? price / 2 : 0;
  return lower + (price - lower) * (wanted - below) / MAX(above - below, 1e-3);
}

fm_aim fm_aim_at(uint32_t deadline, double ln_price) {
  double twice = 2 * (ln_price + MARGIN - log(FLIPMARK_DEFAULT_ALPHA));
  return (fm_aim){deadline, sqrt(twice - log(2 * M_PI * twice))};
}

/* After the deadline a lap slides on, a little shorter than two deadlines. */
fm_lap fm_lap_at(const fm_aim *aim, size_t written) {
  size_t deadline = aim->deadline;
  size_t end = written < deadline ? deadline : written + deadline / 4 + 1;
  return (fm_lap){end - MIN(end, deadline * 7 / 4), end};
}

fm_offer fm_offer_for(const fm_aim *aim, const fm_openness *openness, size_t written, double scored,
                      double sum) {
  fm_lap lap = fm_lap_at(aim, written);
  /* Not every token scores. Until the response shows its own rate, take 8 in 9. */
  double left = (double)(lap.end - written),
         rate = (scored + 16) / ((double)(written - lap.start) + 18);
  double more = rate * left, count = scored + more, root = sqrt(count);
  /* Wilson and Hilferty's quantile of a Gamma law. */
  double side = 1 - 1 / (9 * count) + aim->deviations / (3 * root);
  double missing = count * side * side * side - sum - more;
  double luck = sqrt(left), time = MAX(left - EARLY, LEAST_TIME);
  missing += written < aim->deadline ? SPARE_SCORE : HOPEFUL * luck;
  double enough = price_of(openness, MAX(missing + HOPEFUL * luck, 0) / time);
  double price = MIN(price_of(openness, MAX(missing + CAREFUL * luck, 0) / time), HIGHEST_PRICE);
  double ramp = MIN(MAX(((double)written / aim->deadline - QUIET) / RAMP, 0), 1);
  return (fm_offer){ramp * MIN(enough, price), ramp * price, 1 + aim->deviations / (2 * root)};
}
