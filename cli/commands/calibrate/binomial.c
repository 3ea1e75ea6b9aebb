#include "binomial.h"

#include <math.h>

double binomial_at_least(size_t hits, size_t trials, double rate) {
  if (hits == 0 || hits > trials) return hits == 0;
  double k = (double)hits, n = (double)trials;
  /* Sum the smaller tail, whose terms only fall. */
  if (k < n * rate) return 1 - binomial_at_least(trials - hits + 1, trials, 1 - rate);
  double term = exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(rate) +
                    (hits < trials ? (n - k) * log1p(-rate) : 0));
  double sum = term;
  for (size_t i = hits; i < trials && term > 1e-17 * sum; i++) {
    term *= (double)(trials - i) / (double)(i + 1) * rate / (1 - rate);
    sum += term;
  }
  return sum;
}

/* The rate under which `hits` or more have this chance. */
static double rate_for(size_t hits, size_t trials, double chance) {
  double low = 0, high = 1;
  for (int step = 0; step < 50; step++) {
    double middle = (low + high) / 2;
    *(binomial_at_least(hits, trials, middle) < chance ? &low : &high) = middle;
  }
  return (low + high) / 2;
}

rate_interval binomial_interval(size_t hits, size_t trials) {
  return (rate_interval){hits ? rate_for(hits, trials, 0.025) : 0,
                         hits < trials ? rate_for(hits + 1, trials, 0.975) : 1};
}
