#include "detect/law.h"
#include "detect/blend.h"
#include "detect/tails.h"

#include <math.h>

/* A score is the sum of `mean` Exp(1) times. */
static double gamma_tail(const fm_law *law, size_t count, double sum) {
  return fm_ln_gamma_tail(count * (size_t)law->mean, sum);
}

static fm_tilt gamma_tilt(const fm_law *law, double mean) {
  return (fm_tilt){1 - law->mean / mean, law->mean * log(mean / law->mean)};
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

static fm_law coins(double count, double chance) {
  return (fm_law){count * chance, sqrt(count * chance * (1 - chance)), coin_tail, coin_tilt, count};
}

/* A score is a weighted mean of two Exp(1) times. */
static double blend_tail(const fm_law *law, size_t count, double sum) {
  return fm_ln_blend_tail(count, sum, law->shape);
}

static fm_tilt blend_tilt(const fm_law *law, double mean) {
  double slope = fm_blend_slope(mean, law->shape);
  return (fm_tilt){slope, -log((1 - law->shape * slope) * (1 - (1 - law->shape) * slope))};
}

fm_law fm_law_of(const flipmark_key *key) {
  const fm_engine *engine = &key->engine;
  if (key->scheme->score == FM_SCORE_GREEN) return coins(1, key->info.gamma);
  if (engine->layers) return coins((double)engine->layers, engine->chance);
  if (key->scheme->score == FM_SCORE_PHILOX && engine->mix > 0)
    return (fm_law){1, hypot(engine->mix, 1 - engine->mix), blend_tail, blend_tilt, engine->mix};
  double digits = MAX(key->info.bits, 1);
  return (fm_law){digits, sqrt(digits), gamma_tail, gamma_tilt, 0};
}

fm_scoring fm_scoring_of(const flipmark_key *key, uint32_t variant) {
  return (fm_scoring){&key->secret,   variant, key->info.context, fm_key_green_limit(key),
                      key->info.bits, 0,       &key->engine};
}
