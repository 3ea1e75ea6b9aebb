#include "detect/view.h"

/* From scores to tokens. A span takes in its first context, and a short gap at an end of the view.
 */
static fm_stretch span_in_tokens(const fm_view *seen, fm_stretch span) {
  size_t start = seen->positions[span.start] - seen->context,
         end = seen->positions[span.end - 1] + 1;
  if (!span.start && start - seen->start <= FM_LONGEST_GAP) start = seen->start;
  if (span.end == seen->scores.count && seen->end - end <= FM_LONGEST_GAP) end = seen->end;
  return (fm_stretch){start, end, span.ln_p + seen->ln_price};
}

/* Repeats are not scored, so anyone could have written them: no span crosses a long run of them. */
flipmark_status fm_view_add_spans(const fm_view *seen, double most_ln_p, fm_stretches *spans) {
  const fm_scores *scores = &seen->scores;
  fm_stretches found = {0};
  flipmark_status status = FLIPMARK_OK;
  for (size_t start = 0, end = 1; end <= scores->count && !status; end++) {
    if (end < scores->count && seen->positions[end] - seen->positions[end - 1] <= FM_LONGEST_GAP)
      continue;
    status = fm_find_spans(scores, start, end, most_ln_p - seen->ln_price, &found);
    start = end;
  }
  if (!status && !found.count && scores->count)
    status = fm_stretches_append(&found, fm_best_window(scores));
  for (size_t i = 0; i < found.count && !status; i++)
    status = fm_stretches_join(spans, span_in_tokens(seen, *fm_stretches_at(&found, i)));
  fm_buffer_free(&found.buffer);
  return status;
}
