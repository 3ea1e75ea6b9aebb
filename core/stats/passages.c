#include "stats/passages.h"

enum { MOST_DEPTH = 6 };

/* The evidence, in nats, that it takes to start or end a passage in the middle of a text. */
enum { SWITCH_COST = 5 };

/* Marked text has dull stretches, with little to choose from, so a short gap does not end a
 * passage.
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
  fm_tilt tilt = fm_tilt_to(&scores->law, mean);
  double lead = 0; /* Of the best path that ends marked over the best that ends unmarked. */
  size_t rose = start, fell = start; /* The last positions at which each state was settled. */
  /* A compiler that knew these would branch on them. */
  static const volatile double bounds[] = {-SWITCH_COST, SWITCH_COST};
  const double least = bounds[0], most = bounds[1];
  for (size_t i = start; i < end; i++) {
    double reached = lead + (tilt.slope * fm_sum_of(scores, i, i + 1) - tilt.cost);
    /* Each bound is a coin toss, inside a passage or outside, so neither may be a branch. */
    fell = MAX(fell, (i + 1) * (reached > most));
    lead = MAX(MIN(reached, most), least);
    size_t settled = (i + 1) * (reached < least);
    if (MIN(settled, fell) > rose) TRY(add_marked(marked, rose, fell));
    rose = MAX(rose, settled);
  }
  if (fell <= rose && lead <= 0) return FLIPMARK_OK;
  return add_marked(marked, rose, lead > 0 ? end : fell);
}

typedef struct {
  const fm_scores *scores;
  double most_ln_p;
  fm_stretches *passages;
} passage_search;

/* A window that also holds unmarked text understates the mark, and a division by too weak a mark
 * runs on past its ends. So if what is found is much stronger, that divides the range again. */
static flipmark_status divide_by_strength(const fm_scores *scores, size_t start, size_t end,
                                          double mean, fm_stretches *marked) {
  TRY(divide(scores, start, end, mean, marked));
  double excess = 0, count = 0;
  for (size_t i = 0; i < marked->count; i++) {
    const fm_stretch *found = fm_stretches_at(marked, i);
    count += (double)(found->end - found->start);
    excess += (fm_mean_of(scores, *found) - scores->law.mean) * (double)(found->end - found->start);
  }
  if (excess <= 1.15 * (mean - scores->law.mean) * count) return FLIPMARK_OK;
  marked->count = 0;
  return divide(scores, start, end, scores->law.mean + excess / count, marked);
}

static bool holds_up(const passage_search *search, fm_stretch stretch) {
  const fm_scores *scores = search->scores;
  double sum = fm_sum_of(scores, stretch.start, stretch.end);
  return scores->law.ln_tail(&scores->law, stretch.end - stretch.start, sum) <= search->most_ln_p;
}

/* Divides the range by the strength of its best window. What that leaves over may hold weaker
 * passages, so it is searched again. */
static flipmark_status search_range(const passage_search *search, size_t start, size_t end,
                                    int depth) {
  const fm_scores *scores = search->scores;
  if (start == end || depth == MOST_DEPTH) return FLIPMARK_OK;
  fm_stretch window = fm_best_window_in(scores, start, end);
  fm_stretch best = {MAX(window.start, start), MIN(window.end, end), window.ln_p};
  /* A window may owe its strength to a passage next door, so its part in the range must hold up. */
  bool was_cut = window.start < start || window.end > end;
  if (best.ln_p > search->most_ln_p || fm_mean_of(scores, best) <= scores->law.mean ||
      (was_cut && !holds_up(search, best)))
    return FLIPMARK_OK;

  fm_stretches marked = {0};
  size_t searched = start;
  flipmark_status status =
      divide_by_strength(scores, start, end, fm_mean_of(scores, best), &marked);
  for (size_t i = 0; i < marked.count && !status; i++) {
    fm_stretch passage = *fm_stretches_at(&marked, i);
    bool fills_range = passage.start == start && passage.end == end;
    if (!fills_range && !holds_up(search, passage)) continue;
    passage.ln_p =
        fills_range ? best.ln_p : fm_best_window_in(scores, passage.start, passage.end).ln_p;
    if (passage.ln_p > search->most_ln_p) continue;
    status = search_range(search, searched, passage.start, depth + 1);
    if (!status) status = fm_stretches_append(search->passages, passage);
    searched = passage.end;
  }
  fm_buffer_free(&marked.buffer);
  if (status) return status;
  if (searched == start) return fm_stretches_append(search->passages, best);
  return search_range(search, searched, end, depth + 1);
}

flipmark_status fm_find_passages(const fm_scores *scores, size_t start, size_t end,
                                 double most_ln_p, fm_stretches *passages) {
  return search_range(&(passage_search){scores, most_ln_p, passages}, start, end, 0);
}
