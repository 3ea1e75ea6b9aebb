#include "sample/course.h"

#include <math.h>

#define TUNE(name, usual) (usual)

fm_openness fm_openness_at_first(void) {
  static const float usual[FM_PRICES] = {1.1F, 0.62F, 0.28F, 0.12F};
  fm_openness openness = {.weight = (float)TUNE("PRIOR", 32)};
  for (size_t i = 0; i < FM_PRICES; i++) openness.sums[i] = usual[i] * openness.weight;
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
  double twice = 2 * (ln_price + TUNE("MARGIN", 2.5) - log(FLIPMARK_DEFAULT_ALPHA));
  return (fm_aim){deadline, sqrt(twice - log(2 * M_PI * twice))};
}

fm_lap fm_lap_at(const fm_aim *aim, size_t written) {
  size_t deadline = aim->deadline;
  size_t end = written < deadline ? deadline : written + deadline / 4 + 1;
  return (fm_lap){end - MIN(end, deadline * 7 / 4), end};
}

fm_offer fm_offer_for(const fm_aim *aim, const fm_openness *openness, size_t written, double scored,
                      double sum) {
  fm_lap lap = fm_lap_at(aim, written);
  double left = (double)(lap.end - written),
         rate = (scored + 16) / ((double)(written - lap.start) + 18);
  double more = rate * left, count = scored + more, root = sqrt(count);
  /* Wilson and Hilferty's quantile of a Gamma law. */
  double side = 1 - 1 / (9 * count) + aim->deviations / (3 * root);
  double missing = count * side * side * side - sum - more;
  if (written >= aim->deadline)
    missing += TUNE("LATER", 2) * sqrt(left);
  else
    missing += TUNE("SAFETY", 0.5) * sqrt(left) + TUNE("EXTRA", 4);
  double need = missing / (MAX(left - TUNE("EARLY", 0), TUNE("LEAST", 8)) * TUNE("YIELD", 0.85));
  double price = missing > 0 ? MIN(price_of(openness, need), TUNE("MOST", 2.5)) : 0;
  if ((double)written < aim->deadline * TUNE("QUIET", 0.08)) price = 0;
  return (fm_offer){price, 1 + aim->deviations / (2 * root)};
}
