#include "stats/law.h"
#include "stats/blend.h"
#include "stats/tails.h"

#include <math.h>

/* A score is the sum of `mean` Exp(1) times. */
static double gamma_tail(const fm_law *law, size_t count, double sum) {
  return fm_ln_gamma_tail(count * (size_t)law->mean, sum);
}

static fm_tilt gamma_tilt(const fm_law *law, double mean) {
  return (fm_tilt){1 - law->mean / mean, law->mean * log(mean / law->mean)};
}

fm_law fm_gamma_law(double times) {
  return (fm_law){times, sqrt(times), gamma_tail, gamma_tilt, 0, true};
}

/* A score is the number of heads among `shape` coins. */
static double coin_tail(const fm_law *law, size_t count, double sum) {
  return fm_ln_binomial_tail(count * (size_t)law->shape, (size_t)sum, law->mean / law->shape);
}

static fm_tilt coin_tilt(const fm_law *law, double mean) {
  double chance = law->mean / law->shape;
  double raised =
      MIN(mean / law->shape, 1 - (1 - chance) / 16); /* Or one red token would be impossible. */
  double cost = log((1 - chance) / (1 - raised));
  return (fm_tilt){log(raised / chance) + cost, cost * law->shape};
}

fm_law fm_coin_law(double count, double chance) {
  return (fm_law){count * chance, sqrt(count * chance * (1 - chance)), coin_tail, coin_tilt, count,
                  chance <= 0.5};
}

/* A score is a weighted mean of two Exp(1) times. */
static double blend_tail(const fm_law *law, size_t count, double sum) {
  return fm_ln_blend_tail(count, sum, law->shape);
}

static fm_tilt blend_tilt(const fm_law *law, double mean) {
  double slope = fm_blend_slope(mean, law->shape);
  return (fm_tilt){slope, -log((1 - law->shape * slope) * (1 - (1 - law->shape) * slope))};
}

fm_law fm_blend_law(double weight) {
  return (fm_law){1, hypot(weight, 1 - weight), blend_tail, blend_tilt, weight, true};
}
