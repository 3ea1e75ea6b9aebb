/* Exact upper tails as natural logs, which do not underflow. */
#pragma once

#include <stddef.h>

/* ln P(Gamma(count, 1) >= sum). */
double fm_ln_gamma_tail(size_t count, double sum);
/* ln P(Binomial(count, chance) >= hits). */
double fm_ln_binomial_tail(size_t count, size_t hits, double chance);
