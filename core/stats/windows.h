/* The search for a marked stretch among scores, and where it ends. */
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

/* The strongest of the whole and a grid of windows, with the search paid for in its ln_p. */
fm_stretch fm_best_window(const fm_scores *scores);

/* Appends the stretches from `start` to `end` whose ln_p is at most `most_ln_p`, in order. This
 * only draws their ends: each ln_p is that of a window that was paid for. */
flipmark_status fm_find_spans(const fm_scores *scores, size_t start, size_t end, double most_ln_p,
                              fm_stretches *spans);
