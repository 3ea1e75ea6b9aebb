#include "detect/parts.h"
#include "detect/repeats.h"

#include <math.h>
#include <stdlib.h>

enum { PART = 512, PART_STRIDE = 256, MEMORY = 96 };

size_t fm_part_count(size_t tokens) {
  return tokens <= PART ? 0 : (tokens - PART + PART_STRIDE - 1) / PART_STRIDE + 1;
}

/* Scores the tokens that are new to the range, or that have not come for `memory` tokens. The
 * arrays have room for one more than the range. */
static fm_view view_range(const fm_hit_list *text, size_t start, size_t end, size_t memory,
                          double *sums, uint32_t *positions) {
  size_t count = 0;
  int sum = 0;
  sums[0] = 0;
  for (size_t i = start; i < end; i++) {
    uint32_t after = text->earlier[i] + 1; /* FM_NEVER + 1 wraps to 0. */
    bool is_new = (after <= start) | (after + memory <= i);
    sum += text->hits[i] & is_new;
    positions[count] = (uint32_t)i;
    sums[count + 1] = sum;
    count += is_new;
  }
  return (fm_view){.scores = {text->law, sums, count, NULL},
                   .positions = positions,
                   .start = start,
                   .end = end,
                   .text_length = text->count};
}

typedef struct {
  double sums[PART + 2];
  uint32_t positions[PART + 1];
} part_arrays;

static fm_view view_part(const fm_hit_list *text, size_t index, part_arrays *arrays) {
  size_t start = MIN(index * PART_STRIDE, text->count - PART);
  fm_view part = view_range(text, start, start + PART, PART, arrays->sums, arrays->positions);
  part.ln_price = log(2 * (double)fm_part_count(text->count));
  return part;
}

static double ln_p_of(const fm_view *part) {
  return fm_best_window(&part->scores).ln_p + part->ln_price;
}

double fm_parts_ln_p(const fm_hit_list *text) {
  double least = INFINITY;
  for (size_t i = 0; i < fm_part_count(text->count); i++) {
    part_arrays arrays;
    fm_view part = view_part(text, i, &arrays);
    least = fmin(least, ln_p_of(&part));
  }
  return least;
}

static flipmark_status find_passages(const fm_hit_list *text, const fm_view *whole,
                                     double most_ln_p, fm_stretches *passages) {
  for (size_t i = 0; i < fm_part_count(text->count); i++) {
    part_arrays arrays;
    fm_view part = view_part(text, i, &arrays);
    if (ln_p_of(&part) <= most_ln_p) TRY(fm_view_add_spans(&part, most_ln_p, passages));
  }
  return passages->count ? FLIPMARK_OK : fm_view_add_spans(whole, most_ln_p, passages);
}

/* It pays for every range of the text. */
static double ln_p_alone(const fm_hit_list *text, const fm_stretch *span) {
  size_t count = 0, hits = 0;
  for (size_t i = span->start; i < span->end; i++) {
    bool is_new = text->earlier[i] + 1 <= span->start;
    count += is_new;
    hits += text->hits[i] & is_new;
  }
  double ranges = (double)text->count * (double)(text->count + 1) / 2;
  return text->law.ln_tail(&text->law, count, (double)hits) + log(ranges);
}

/* A mark uses up the common green tokens, so its first occurrences fade although it goes on. With a
 * short memory it is steady. That is no valid test, but it shows better where a passage ends. */
static flipmark_status redraw(const fm_hit_list *text, const fm_stretches *passages, double *sums,
                              uint32_t *positions, fm_stretches *spans) {
  for (size_t i = 0, start = 0, end; i < passages->count; i++, start = end) {
    const fm_stretch *passage = fm_stretches_at(passages, i);
    end = i + 1 < passages->count ? (passage->end + passage[1].start) / 2 : text->count;
    fm_view near = view_range(text, start, end, MEMORY, sums, positions);
    fm_stretch scores = {fm_scores_before(&near, passage->start),
                         fm_scores_before(&near, passage->end), passage->ln_p};
    TRY(fm_view_add_passage(&near, scores, spans));
  }
  fm_stretches_bridge(spans, FM_SHORTEST_GAP);
  for (size_t i = 0; spans->count > 1 && i < spans->count; i++)
    fm_stretches_at(spans, i)->ln_p = ln_p_alone(text, fm_stretches_at(spans, i));
  return spans->count ? FLIPMARK_OK : fm_stretches_append(spans, *fm_stretches_at(passages, 0));
}

flipmark_status fm_parts_add_spans(const fm_hit_list *text, const fm_view *whole, double most_ln_p,
                                   fm_stretches *spans) {
  fm_stretches passages = {0};
  double *sums = malloc((text->count + 2) * (sizeof(double) + sizeof(uint32_t)));
  flipmark_status status = sums ? find_passages(text, whole, most_ln_p, &passages) : FAIL_MEMORY();
  fm_stretches_bridge(&passages, PART_STRIDE / 2);
  if (!status && passages.count)
    status = redraw(text, &passages, sums, (uint32_t *)(sums + text->count + 2), spans);
  free(sums);
  fm_buffer_free(&passages.buffer);
  return status;
}
