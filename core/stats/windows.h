/* The search for a marked stretch among scores. */
#pragma once

#include "stats/law.h"
#include "stats/stretches.h"

/* The most positions in a row that a span may hold with no evidence in them. */
enum { FM_LONGEST_GAP = 32 };

typedef struct {
  fm_law law;
  const double *sums; /* sums[i] is that of the first i scores. */
  size_t count;
  const fm_stretch *best; /* NULL, or what fm_best_window has already given. */
} fm_scores;

static inline double fm_sum_of(const fm_scores *scores, size_t start, size_t end) {
  return scores->sums[end] - scores->sums[start];
}

static inline double fm_mean_of(const fm_scores *scores, fm_stretch stretch) {
  return fm_sum_of(scores, stretch.start, stretch.end) / (double)(stretch.end - stretch.start);
}

/* The strongest of the whole and a grid of windows, with the search paid for in its ln_p. */
fm_stretch fm_best_window(const fm_scores *scores);
/* Among the windows that lie at least half in the range, and the whole if the range is most of it.
 */
fm_stretch fm_best_window_in(const fm_scores *scores, size_t start, size_t end);
