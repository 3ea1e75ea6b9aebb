/* The plain test's count and sum for every prefix of a response, kept up as it is written. */
#pragma once

#include "sample/index.h"
#include "sample/pairs.h"

typedef struct {
  double scored, sum;
} fm_total;

typedef struct {
  fm_index pairs;   /* One item for each unit. */
  fm_buffer totals; /* After each unit. */
} fm_tally;

/* Counts the units from `first` on, again if they have been counted. Pairs that came only before
 * `visible` are new to a reader. */
flipmark_status fm_tally_count(fm_tally *tally, const fm_units *units, uint32_t variant,
                               size_t first, size_t visible);
bool fm_tally_has(const fm_tally *tally, const fm_units *units, fm_pair pair, size_t visible);
/* Of the first `count` units. */
static inline fm_total fm_tally_total(const fm_tally *tally, size_t count) {
  return count ? ((const fm_total *)tally->totals.data)[count - 1] : (fm_total){0, 0};
}
