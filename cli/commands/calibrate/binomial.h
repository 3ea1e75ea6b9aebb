/* Exact inference on a rate, from `hits` in `trials`. */
#pragma once

#include <stddef.h>

/* The chance of that many hits or more. */
double binomial_at_least(size_t hits, size_t trials, double rate);

typedef struct {
  double low, high;
} rate_interval;

/* The Clopper-Pearson 95% interval. */
rate_interval binomial_interval(size_t hits, size_t trials);
