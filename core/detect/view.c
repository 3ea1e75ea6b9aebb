#include "detect/view.h"
#include "detect/repeats.h"
#include "stats/passages.h"

#include <math.h>

/* In tokens. See fm_surroundings. */
static const double SENTENCE = 23, SLACK = 16;
static const double WORDS_A_TOKEN = 0.78;

size_t fm_scores_before(const fm_view *seen, size_t position) {
  return fm_count_below(seen->positions, seen->scores.count, position);
}

/* From scores to tokens. A span takes in its first context, and a few unscored tokens at an end of
 * the view. */
static fm_stretch span_in_tokens(const fm_view *seen, fm_stretch span) {
  size_t start = seen->positions[span.start] - seen->context,
         end = seen->positions[span.end - 1] + 1;
  if (!span.start && start <= seen->start + FM_LONGEST_BARE_END) start = seen->start;
  if (span.end == seen->scores.count && seen->end - end <= FM_LONGEST_BARE_END) end = seen->end;
  return (fm_stretch){start, end, span.ln_p + seen->ln_price};
}

/* Repeats are not scored, so anyone could have written them: no span crosses a long run of them. */
static size_t end_of_run(const fm_view *seen, size_t start, size_t most) {
  if (seen->positions[most - 1] - seen->positions[start] < most - start + FM_LONGEST_GAP - 1)
    return most;
  size_t end = start + 1;
  while (end < most && seen->positions[end] - seen->positions[end - 1] <= FM_LONGEST_GAP) end++;
  return end;
}

static fm_surroundings surroundings_of(const fm_view *seen, fm_stretch passage, size_t start,
                                       size_t end) {
  size_t tokens = seen->positions[passage.end - 1] + 1 - seen->positions[passage.start];
  double scale = MAX((double)(passage.end - passage.start) / (double)tokens, 0.5);
  if (seen->of_words) scale *= WORDS_A_TOKEN;
  return (fm_surroundings){
      .start = start,
      .end = end,
      .starts_text = !start && (!seen->start || seen->is_anchored),
      .ends_text = end == seen->scores.count && seen->end == seen->text_length,
      .sentence = seen->is_unbroken ? 0 : (size_t)lround(scale * SENTENCE) + seen->context,
      .slack = (size_t)lround(scale * SLACK),
  };
}

static flipmark_status draw(const fm_view *seen, fm_stretch passage, size_t start, size_t end,
                            fm_stretches *drawn) {
  fm_surroundings around = surroundings_of(seen, passage, start, end);
  return fm_draw_spans(&seen->scores, passage, &around, drawn);
}

static flipmark_status draw_across_runs(const fm_view *seen, fm_stretch passage,
                                        fm_stretches *drawn) {
  for (size_t start = 0, end; start < passage.end; start = end) {
    end = end_of_run(seen, start, seen->scores.count);
    fm_stretch part = {MAX(start, passage.start), MIN(end, passage.end), passage.ln_p};
    if (part.start < part.end) TRY(draw(seen, part, start, end, drawn));
  }
  return FLIPMARK_OK;
}

static flipmark_status draw_run(const fm_view *seen, size_t start, size_t end, double most_ln_p,
                                fm_stretches *drawn) {
  fm_stretches passages = {0};
  flipmark_status status = fm_find_passages(&seen->scores, start, end, most_ln_p, &passages);
  for (size_t i = 0; i < passages.count && !status; i++) {
    const fm_stretch *passage = fm_stretches_at(&passages, i);
    size_t halfway = i + 1 < passages.count ? (passage->end + passage[1].start) / 2 : end;
    status = draw(seen, *passage, start, halfway, drawn);
    start = halfway;
  }
  fm_buffer_free(&passages.buffer);
  return status;
}

static flipmark_status draw_all(const fm_view *seen, double most_ln_p, fm_stretches *drawn) {
  const fm_scores *scores = &seen->scores;
  fm_stretch best = scores->best ? *scores->best : fm_best_window(scores);
  for (size_t start = 0, end; start < scores->count; start = end) {
    end = end_of_run(seen, start, scores->count);
    TRY(draw_run(seen, start, end, MAX(most_ln_p, best.ln_p), drawn));
  }
  if (!drawn->count) TRY(draw_across_runs(seen, best, drawn));
  if (drawn->count) return FLIPMARK_OK;
  /* No part is sure, yet the mark is somewhere. */
  size_t quarter = (best.end - best.start) / 4;
  return fm_stretches_append(drawn,
                             (fm_stretch){best.start + quarter, best.end - quarter, best.ln_p});
}

/* A lone span has its passage's p-value. Several may not lean on each other's evidence. */
static flipmark_status join_drawn(const fm_view *seen, const fm_stretches *drawn,
                                  fm_stretches *spans) {
  for (size_t i = 0; i < drawn->count; i++) {
    fm_stretch span = *fm_stretches_at(drawn, i);
    if (drawn->count > 1) span.ln_p = fm_ln_p_of_range(&seen->scores, span.start, span.end);
    TRY(fm_stretches_join(spans, span_in_tokens(seen, span)));
  }
  return FLIPMARK_OK;
}

flipmark_status fm_view_add_passage(const fm_view *seen, fm_stretch passage, fm_stretches *spans) {
  fm_stretches drawn = {0};
  flipmark_status status = draw_across_runs(seen, passage, &drawn);
  if (!status) status = join_drawn(seen, &drawn, spans);
  fm_buffer_free(&drawn.buffer);
  return status;
}

flipmark_status fm_view_add_spans(const fm_view *seen, double most_ln_p, fm_stretches *spans) {
  if (!seen->scores.count) return FLIPMARK_OK;
  fm_stretches drawn = {0};
  flipmark_status status = draw_all(seen, most_ln_p - seen->ln_price, &drawn);
  if (!status) status = join_drawn(seen, &drawn, spans);
  fm_buffer_free(&drawn.buffer);
  return status;
}
