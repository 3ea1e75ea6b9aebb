#include "stats/windows.h"

#include <math.h>

enum { SHORTEST_WINDOW = 16, STRIDES_A_WINDOW = 8, MOST_DEPTH = 6 };

/* The evidence, in nats, that it takes to start or end a span in the middle of a text. */
static const double SWITCH_COST = 5;
/* In deviations. Expecting more of every span would shatter the weaker ones. */
static const double MOST_EXCESS = 2;

static double sum_of(const fm_scores *scores, size_t start, size_t end) {
  return scores->sums[end] - scores->sums[start];
}

/* Of the windows of one length that start from `least` to `most`. It has no length if none does. */
static fm_stretch best_of_length(const fm_scores *scores, size_t length, size_t least,
                                 size_t most) {
  size_t stride = length / STRIDES_A_WINDOW, flush = scores->count - length, best = flush;
  double greatest = least <= flush && flush <= most ? sum_of(scores, flush, scores->count) : -1;
  for (size_t start = (least + stride - 1) / stride * stride; start <= MIN(most, flush);
       start += stride) {
    double sum = sum_of(scores, start, start + length);
    best = sum > greatest ? start : best;
    greatest = MAX(sum, greatest);
  }
  if (greatest <= scores->law.mean * (double)length) return (fm_stretch){0};
  size_t lengths = 0, windows = (flush + stride - 1) / stride + 1;
  while ((size_t)SHORTEST_WINDOW << lengths < scores->count) lengths++;
  double price = 2 * (double)lengths * (double)windows;
  return (fm_stretch){best, best + length,
                      scores->law.ln_tail(&scores->law, length, greatest) + log(price)};
}

/* Among the windows that lie at least half in the range, and the whole text if the range is most of
 * it. */
static fm_stretch best_window_in(const fm_scores *scores, size_t start, size_t end) {
  if (scores->best && end - start == scores->count) return *scores->best;
  fm_stretch best = {start, end, INFINITY};
  if (2 * (end - start) >= scores->count) {
    double whole =
        scores->law.ln_tail(&scores->law, scores->count, sum_of(scores, 0, scores->count));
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
  return best_window_in(scores, 0, scores->count);
}

/* Marked text has dull stretches, with little to choose from, so a short gap does not end a span.
 */
static flipmark_status add_marked(fm_stretches *marked, size_t start, size_t end) {
  fm_stretch *last = marked->count ? fm_stretches_at(marked, marked->count - 1) : NULL;
  if (!last || start - last->end > FM_LONGEST_GAP)
    return fm_stretches_append(marked, (fm_stretch){start, end, 0});
  last->end = end;
  return FLIPMARK_OK;
}

/* The likeliest division of a range into marked and unmarked stretches, in one pass: with two
 * states, a switch is settled as soon as the other state has gained the cost of two. */
static flipmark_status divide(const fm_scores *scores, size_t start, size_t end, double mean,
                              fm_stretches *marked) {
  fm_tilt tilt = scores->law.tilt(
      &scores->law, MIN(mean, scores->law.mean + MOST_EXCESS * scores->law.deviation));
  double lead = 0; /* Of the best path that ends marked over the best that ends unmarked. */
  size_t rose = start, fell = start; /* The last positions at which each state was settled. */
  for (size_t i = start; i < end; i++) {
    lead += tilt.slope * sum_of(scores, i, i + 1) - tilt.cost;
    /* Inside a span this is a coin toss, so it must not be a branch. */
    fell = MAX(fell, (i + 1) * (lead > SWITCH_COST));
    lead = MIN(lead, SWITCH_COST);
    if (lead >= -SWITCH_COST) continue;
    if (fell > rose) TRY(add_marked(marked, rose, fell));
    lead = -SWITCH_COST;
    rose = i + 1;
  }
  if (fell <= rose && lead <= 0) return FLIPMARK_OK;
  return add_marked(marked, rose, lead > 0 ? end : fell);
}

typedef struct {
  const fm_scores *scores;
  double most_ln_p;
  fm_stretches *spans;
} span_search;

static double mean_of(const fm_scores *scores, const fm_stretch *stretch) {
  return sum_of(scores, stretch->start, stretch->end) / (double)(stretch->end - stretch->start);
}

/* Divides the range by the strength of its best window. What that leaves over may hold weaker
 * spans, so it is searched again. */
static flipmark_status search_range(const span_search *search, size_t start, size_t end,
                                    int depth) {
  const fm_scores *scores = search->scores;
  if (start == end || depth == MOST_DEPTH) return FLIPMARK_OK;
  fm_stretch best = best_window_in(scores, start, end);
  best = (fm_stretch){MAX(best.start, start), MIN(best.end, end), best.ln_p};
  /* A window may owe its strength to a span next door, so its part in the range must hold up. */
  size_t length = best.end - best.start;
  if (best.ln_p > search->most_ln_p || mean_of(scores, &best) <= scores->law.mean ||
      scores->law.ln_tail(&scores->law, length, sum_of(scores, best.start, best.end)) >
          search->most_ln_p)
    return FLIPMARK_OK;

  fm_stretches marked = {0};
  size_t searched = start;
  flipmark_status status = divide(scores, start, end, mean_of(scores, &best), &marked);
  for (size_t i = 0; i < marked.count && !status; i++) {
    fm_stretch span = *fm_stretches_at(&marked, i);
    double alone = scores->law.ln_tail(&scores->law, span.end - span.start,
                                       sum_of(scores, span.start, span.end));
    if (alone > search->most_ln_p) continue;
    bool fills_range = span.start == start && span.end == end;
    span.ln_p = fills_range ? best.ln_p : best_window_in(scores, span.start, span.end).ln_p;
    if (span.ln_p > search->most_ln_p) continue;
    status = search_range(search, searched, span.start, depth + 1);
    if (!status) status = fm_stretches_append(search->spans, span);
    searched = span.end;
  }
  fm_buffer_free(&marked.buffer);
  if (status) return status;
  if (searched == start) return fm_stretches_append(search->spans, best);
  return search_range(search, searched, end, depth + 1);
}

flipmark_status fm_find_spans(const fm_scores *scores, size_t start, size_t end, double most_ln_p,
                              fm_stretches *spans) {
  return search_range(&(span_search){scores, most_ln_p, spans}, start, end, 0);
}
