/* Each tail is one term times a sum of falling ratios, taken from whichever side of the mean is
 * smaller. The term is in Loader's saddle-point form ("Fast and accurate computation of binomial
 * probabilities", 2000), in which nothing large cancels. */
#include "stats/tails.h"

#include <math.h>

static const double NEGLIGIBLE = 1e-14;

/* ln k! - (k ln k - k), for k from 1. */
static double ln_factorial_excess(double k) {
  if (k < 16) {
    double factorial = 1;
    for (int i = 2; i <= (int)k; i++) factorial *= i;
    return log(factorial) - k * log(k) + k;
  }
  double inverse = 1 / k, square = inverse * inverse;
  double stirling =
      inverse * (1 / 12.0 - square * (1 / 360.0 - square * (1 / 1260.0 - square / 1680)));
  return 0.5 * log(2 * M_PI * k) + stirling;
}

static double ln_poisson(double k, double mean) {
  if (k == 0) return -mean;
  double gap = mean - k, ln_ratio = mean > k / 2 ? log1p(gap / k) : log(mean / k);
  return k * ln_ratio - gap - ln_factorial_excess(k);
}

/* 1 + r1 + r1 r2 + ..., where r_i = scale (top - i top_step) / (bottom + i bottom_step), i from 0.
 */
static double sum_of_ratios(double scale, double top, double top_step, double bottom,
                            double bottom_step) {
  double sum = 1;
  for (double term = 1; term > NEGLIGIBLE * sum;) {
    term *= scale * top / bottom;
    sum += term;
    top -= top_step;
    bottom += bottom_step;
  }
  return sum;
}

/* The sum of n waits reaches x when a Poisson process has had fewer than n events by then. */
double fm_ln_gamma_tail(size_t count, double sum) {
  if (!count || sum <= 0) return 0;
  double n = (double)count;
  if (sum >= n) return ln_poisson(n - 1, sum) + log(sum_of_ratios(1, n - 1, 1, sum, 0));
  return log1p(-exp(ln_poisson(n, sum)) * sum_of_ratios(1, sum, 0, n + 1, 1));
}

/* For `hits` no less than the mean. */
static double ln_binomial_beyond(double n, double hits, double chance) {
  double term =
      ln_poisson(hits, n * chance) + ln_poisson(n - hits, n * (1 - chance)) - ln_poisson(n, n);
  return term + log(sum_of_ratios(chance / (1 - chance), n - hits, 1, hits + 1, 1));
}

double fm_ln_binomial_tail(size_t count, size_t hits, double chance) {
  if (!hits) return 0;
  double n = (double)count, k = (double)hits;
  if (k > n * chance) return ln_binomial_beyond(n, k, chance);
  return log1p(-exp(ln_binomial_beyond(n, n - k + 1, 1 - chance)));
}
