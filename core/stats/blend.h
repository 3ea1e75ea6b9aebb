/* The law of (1 - weight) A + weight B, where A and B are independent Exp(1) times. */
#pragma once

#include <stddef.h>

/* The tilt e^(slope x) under which its mean is `mean`. */
double fm_blend_slope(double mean, double weight);
/* ln P(the sum of `count` of them >= `sum`). */
double fm_ln_blend_tail(size_t count, double sum, double weight);
