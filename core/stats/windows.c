#include "stats/windows.h"

#include <math.h>

enum { SHORTEST_WINDOW = 16, STRIDES_A_WINDOW = 8 };

/* Whether the window's p-value, once paid for, is surely above 1. Most are, and a tail is slow. */
static bool is_hopeless(const fm_law *law, size_t length, double sum, double ln_price) {
  double z = (sum - law->mean * (double)length) / (law->deviation * sqrt((double)length));
  return law->has_long_tail && z * (z + 1) / 2 + 1 < ln_price;
}

/* Of the windows that start at `first` and every `stride` up to `last`, or -1 if there are none.
 * Several maxima side by side need not wait for each other. */
static double greatest_sum(const fm_scores *scores, size_t length, size_t first, size_t last,
                           size_t stride) {
  double tops[] = {-1, -1, -1, -1};
  for (; first + (COUNT_OF(tops) - 1) * stride <= last; first += COUNT_OF(tops) * stride)
    for (size_t i = 0, at = first; i < COUNT_OF(tops); i++, at += stride)
      tops[i] = MAX(tops[i], fm_sum_of(scores, at, at + length));
  for (; first <= last; first += stride)
    *tops = MAX(*tops, fm_sum_of(scores, first, first + length));
  return MAX(MAX(tops[0], tops[1]), MAX(tops[2], tops[3]));
}

/* Of the windows of one length that start from `least` to `most`. It has no length if none does. */
static fm_stretch best_of_length(const fm_scores *scores, size_t length, size_t least,
                                 size_t most) {
  size_t stride = length / STRIDES_A_WINDOW, flush = scores->count - length;
  size_t first = (least + stride - 1) & -stride;
  double on_grid = greatest_sum(scores, length, first, MIN(most, flush), stride);
  double at_end = least <= flush && flush <= most ? fm_sum_of(scores, flush, scores->count) : -1;
  double greatest = MAX(on_grid, at_end);
  if (greatest <= scores->law.mean * (double)length) return (fm_stretch){0};
  size_t lengths = 0, windows = (flush + stride - 1) / stride + 1;
  while ((size_t)SHORTEST_WINDOW << lengths < scores->count) lengths++;
  double ln_price = log(2 * (double)lengths * (double)windows);
  if (is_hopeless(&scores->law, length, greatest, ln_price)) return (fm_stretch){0};
  size_t best = on_grid > at_end ? first : flush;
  while (fm_sum_of(scores, best, best + length) < greatest) best += stride;
  return (fm_stretch){best, best + length,
                      scores->law.ln_tail(&scores->law, length, greatest) + ln_price};
}

fm_stretch fm_best_window_in(const fm_scores *scores, size_t start, size_t end) {
  if (scores->best && end - start == scores->count) return *scores->best;
  fm_stretch best = {start, end, INFINITY};
  if (2 * (end - start) >= scores->count) {
    double whole =
        scores->law.ln_tail(&scores->law, scores->count, fm_sum_of(scores, 0, scores->count));
    best = (fm_stretch){0, scores->count, whole + (scores->count > SHORTEST_WINDOW ? M_LN2 : 0)};
  }
  for (size_t length = SHORTEST_WINDOW; length < scores->count && length <= 2 * (end - start);
       length *= 2) {
    fm_stretch window =
        best_of_length(scores, length, start - MIN(start, length / 2), end - length / 2);
    if (window.end && window.ln_p < best.ln_p) best = window;
  }
  return best;
}

fm_stretch fm_best_window(const fm_scores *scores) {
  return fm_best_window_in(scores, 0, scores->count);
}
