#include "signatures.h"
#include "../core/layers.h"
#include "common.h"
#include "ring.h"
#include "signer.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST_WORDS = 16 };

typedef struct {
  signature_results *all;
  const flipmark_key *key;
  const char *text;
  size_t first_span; /* Of this key. */
} verifier;

/* Links come in the order of their ends. One that quotes others takes them in. Neighbours are never
 * joined, since each is proven alone. */
static flipmark_status add_span(verifier *self, size_t start, size_t end) {
  signature_results *all = self->all;
  while (all->span_count > self->first_span && all->spans[all->span_count - 1].start_byte >= start)
    all->span_count--;
  if (all->span_count > self->first_span && all->spans[all->span_count - 1].end_byte > start)
    start = all->spans[all->span_count - 1].end_byte;
  flipmark_layer_trim_unsigned(self->text, &start, &end);
  if (start >= end) return FLIPMARK_OK;
  if (!text_grow(&all->spans, &all->span_room, all->span_count + 1, sizeof *all->spans))
    return TEXT_FAIL_MEMORY();
  all->spans[all->span_count++] = (flipmark_span){.start_byte = start, .end_byte = end};
  return FLIPMARK_OK;
}

static flipmark_status check_link(void *context, size_t start, size_t end,
                                  const uint8_t signature[FLIPMARK_SIGNATURE_SIZE],
                                  bool *is_valid) {
  verifier *self = context;
  TEXT_TRY(
      verify_text(self->key, SIGNED_AS_LINK, self->text + start, end - start, signature, is_valid));
  return *is_valid ? add_span(self, start, end) : FLIPMARK_OK;
}

static size_t count_characters(const char *text, size_t start, size_t end) {
  size_t count = 0;
  for (size_t i = start; i < end; i++) count += ((unsigned char)text[i] & 0xC0) != 0x80;
  return count;
}

static void place_spans(const flipmark_query *query, flipmark_span *spans,
                        flipmark_result *result) {
  size_t byte = 0, characters = 0, covered = 0;
  for (flipmark_span *span = spans; span < spans + result->span_count; span++) {
    span->start = characters + count_characters(query->text, byte, span->start_byte);
    span->end = span->start + count_characters(query->text, span->start_byte, span->end_byte);
    span->log10_p = result->log10_p;
    covered += span->end - span->start;
    byte = span->end_byte;
    characters = span->end;
  }
  characters += count_characters(query->text, byte, query->length);
  result->share = (float)((double)covered / (double)characters);
}

/* The result gets the number of its spans, but no pointer to them, since they may yet move. */
static flipmark_status verify_key(verifier *self, const flipmark_detector_options *options,
                                  const flipmark_query *query, const tag_check *tag,
                                  flipmark_result *result, bool *has_link) {
  flipmark_layer_search search = {self->key, query->text, query->length, options, check_link, self,
                                  0};
  TEXT_TRY(flipmark_layer_find_carriers(&search));
  *result = (flipmark_result){.verdict = search.word_count < FEWEST_WORDS ? FLIPMARK_TOO_SHORT
                                                                          : FLIPMARK_NO_EVIDENCE,
                              .p_value = 1,
                              .alpha = options->alpha > 0 ? options->alpha : FLIPMARK_DEFAULT_ALPHA,
                              .key = self->key,
                              .tokens = search.word_count,
                              .scored = search.word_count,
                              .payload = FLIPMARK_NO_PAYLOAD,
                              .words = true};
  self->all->nothing = *result;
  *has_link = self->all->span_count > self->first_span;
  if (tag->state == FLIPMARK_TAG_VALID && tag->key == self->key)
    TEXT_TRY(add_span(self, tag->body_start, tag->body_length));
  const double texts = query->one_of ? (double)query->one_of : 1;
  const double p_value = ldexp(texts, -FLIPMARK_LAYER_SIGNATURE_STRENGTH);
  if (p_value > result->alpha) self->all->span_count = self->first_span;
  if (self->all->span_count == self->first_span) return FLIPMARK_OK;
  result->verdict = FLIPMARK_MARKED;
  result->p_value = p_value;
  result->log10_p = log10(p_value);
  result->span_count = self->all->span_count - self->first_span;
  place_spans(query, self->all->spans + self->first_span, result);
  return FLIPMARK_OK;
}

/* Ties go by the order in memory. */
static int by_strength(const void *left, const void *right) {
  const flipmark_result *a = *(const flipmark_result *const *)left,
                        *b = *(const flipmark_result *const *)right;
  if (a->log10_p != b->log10_p) return a->log10_p < b->log10_p ? -1 : 1;
  return a < b ? -1 : a > b;
}

/* The first `count` results are signatures. The other keys that were found join them. */
static void list_found(signature_results *self, size_t count, flipmark_finding *finding) {
  const flipmark_span *spans = self->spans;
  for (size_t i = 0; i < count; spans += self->results[i++].span_count)
    self->results[i].spans = spans;
  for (size_t i = 0; finding->result && i < finding->result->found_count; i++)
    self->results[count++] = *finding->result->found[i];
  for (size_t i = 0; i < count; i++) {
    self->found[i] = &self->results[i];
    self->results[i].found = self->found;
    self->results[i].found_count = count;
    self->results[i].several_keys = count > 1;
  }
  qsort((void *)self->found, count, sizeof(void *), by_strength);
  finding->result = self->found[0];
}

flipmark_status add_signatures(signature_results *self, const flipmark_ring *ring,
                               const flipmark_detector_options *options,
                               const flipmark_query *query, const tag_check *tag,
                               flipmark_finding *finding) {
  if (!text_grow(&self->results, &self->result_room, ring->count, sizeof *self->results) ||
      !text_grow((void *)&self->found, &self->found_room, ring->count, sizeof(void *)))
    return TEXT_FAIL_MEMORY();
  size_t count = self->span_count = 0;
  bool any_link = false;
  for (const ring_key *entry = ring->keys; entry < ring->keys + ring->count; entry++) {
    const flipmark_key_info *info = flipmark_key_describe(entry->key);
    if (!info->signs || key_named_by_tag(ring, info->id) != entry->key) continue;
    verifier each = {self, entry->key, query->text, self->span_count};
    bool has_link;
    TEXT_TRY(verify_key(&each, options, query, tag, &self->results[count], &has_link));
    any_link |= has_link && self->results[count].span_count;
    count += self->results[count].span_count > 0;
  }
  if (!finding->result) finding->result = &self->nothing;
  finding->words_verdict = any_link ? FLIPMARK_MARKED : finding->result->verdict;
  finding->by_tag = count && finding->words_verdict != FLIPMARK_MARKED;
  if (count) list_found(self, count, finding);
  return FLIPMARK_OK;
}

void signature_results_free(signature_results *self) {
  free(self->results);
  free((void *)self->found);
  free(self->spans);
}
