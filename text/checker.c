#include "checker.h"
#include "common.h"
#include "ring.h"
#include "signatures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct flipmark_checker {
  flipmark_ring *ring;
  flipmark_detector_options options;
  flipmark_detector_setup *setup;
  void *setup_self;
  flipmark_detector *for_ids, *for_text; /* Made when first needed. */
  flipmark_tokenizer *encoders;          /* One for each of the ring's tokenizers. */
  const flipmark_key *signing_key;       /* NULL, or one of the ring's. No detector takes those. */
  bool only_signs;

  flipmark_finding finding;
  signature_results signatures;
  flipmark_result of_tag;
  const flipmark_result *tag_alone; /* The list of keys found, in a tag's result. */
  char *error;
};

flipmark_status flipmark_checker_new(flipmark_ring *ring, const flipmark_detector_options *options,
                                     flipmark_checker **checker) {
  TEXT_REQUIRE(ring);
  TEXT_REQUIRE(checker);
  *checker = NULL;
  if (!ring->count) return TEXT_FAIL(ARGUMENT, "the ring is empty: give at least one key");
  flipmark_detector *trial; /* The core judges the options, and their size. */
  TEXT_TRY(flipmark_detector_new(options, &trial));
  flipmark_detector_free(trial);
  flipmark_checker *self = calloc(1, sizeof *self);
  if (!self) return TEXT_FAIL_MEMORY();
  text_adopt(&self->options, sizeof self->options, options);
  self->ring = ring;
  self->only_signs = true;
  for (const ring_key *entry = ring->keys; entry < ring->keys + ring->count; entry++) {
    bool signs = flipmark_key_describe(entry->key)->signs;
    if (signs) self->signing_key = entry->key;
    self->only_signs &= signs;
  }
  pthread_mutex_lock(&ring->lock);
  ring->is_in_use = true;
  pthread_mutex_unlock(&ring->lock);
  *checker = self;
  return FLIPMARK_OK;
}

void flipmark_checker_set_up(flipmark_checker *checker, flipmark_detector_setup *setup,
                             void *self) {
  checker->setup = setup;
  checker->setup_self = self;
}

const flipmark_detector_options *checker_options(const flipmark_checker *checker) {
  return &checker->options;
}

static flipmark_status start_encoders(flipmark_checker *self) {
  const flipmark_ring *ring = self->ring;
  TEXT_TRY(ring_match_tokenizers(self->ring));
  if (!self->encoders) self->encoders = calloc(ring->tokenizer_count + 1, sizeof *self->encoders);
  if (!self->encoders) return TEXT_FAIL_MEMORY();
  for (size_t i = 0; i < ring->count; i++) {
    size_t index = ring->keys[i].tokenizer;
    if (index != NO_TOKENIZER && !self->encoders[index].encode)
      TEXT_TRY(host_start_encoder(ring->tokenizers[index].opened, &self->encoders[index]));
  }
  return FLIPMARK_OK;
}

static flipmark_status fill(flipmark_checker *self, flipmark_detector *detector, bool for_text) {
  if (self->only_signs && self->setup)
    return TEXT_FAIL(ARGUMENT, "a signature is verified without a model; leave the model out");
  if (for_text) TEXT_TRY(start_encoders(self));
  for (size_t i = 0; i < self->ring->count; i++) {
    const ring_key *entry = &self->ring->keys[i];
    if (flipmark_key_describe(entry->key)->signs) continue;
    bool encodes = for_text && entry->tokenizer != NO_TOKENIZER;
    TEXT_TRY(flipmark_detector_add_key(detector, entry->key,
                                       encodes ? &self->encoders[entry->tokenizer] : NULL));
  }
  return self->setup ? self->setup(self->setup_self, detector) : FLIPMARK_OK;
}

flipmark_status flipmark_checker_detector(flipmark_checker *checker, bool for_text,
                                          flipmark_detector **detector) {
  TEXT_REQUIRE(checker);
  TEXT_REQUIRE(detector);
  flipmark_detector **kept = for_text ? &checker->for_text : &checker->for_ids;
  if ((*detector = *kept)) return FLIPMARK_OK;
  flipmark_detector *made;
  TEXT_TRY(flipmark_detector_new(&checker->options, &made));
  flipmark_status status = fill(checker, made, for_text);
  if (status) flipmark_detector_free(made);
  if (!status) *detector = *kept = made;
  return status;
}

/* The p-value is the chance of guessing a MAC. A tag names its key, so a text has one guess. */
static void credit_tag(flipmark_checker *self, const flipmark_key *key, size_t texts) {
  double p_value = ldexp(texts ? (double)texts : 1, -TAG_BITS), alpha = self->finding.result->alpha;
  if (p_value > alpha) return;
  self->of_tag = (flipmark_result){.verdict = FLIPMARK_MARKED,
                                   .p_value = p_value,
                                   .log10_p = log10(p_value),
                                   .alpha = alpha,
                                   .key = key,
                                   .payload = FLIPMARK_NO_PAYLOAD,
                                   .found = &self->tag_alone,
                                   .found_count = 1};
  self->finding.result = self->tag_alone = &self->of_tag;
  self->finding.by_tag = true;
}

static flipmark_status test(flipmark_checker *self, flipmark_detector *detector,
                            flipmark_query query) {
  flipmark_finding *finding = &self->finding;
  tag_check tag = {0};
  if (query.text && query.length <= FLIPMARK_TEXT_LIMIT) {
    finding->text = query.text;
    finding->length = query.length;
    TEXT_TRY(tag_verify(self->ring, query.text, query.length, &tag));
    query.length = tag.body_length;
    while (query.markup_count && query.markup[query.markup_count - 1].offset > query.length)
      query.markup_count--;
  }
  finding->tag = tag.state;
  if (!self->only_signs) {
    TEXT_TRY(flipmark_detect(detector, &query, &finding->result));
    finding->words_verdict = finding->result->verdict;
  } else if (!query.text) {
    return TEXT_FAIL(ARGUMENT, "key %s signs words, which token ids do not show; give it the text",
                     flipmark_key_describe(self->signing_key)->id);
  }
  if (self->signing_key && query.text)
    TEXT_TRY(add_signatures(&self->signatures, self->ring, &self->options, &query, &tag, finding));
  if (tag.state == FLIPMARK_TAG_VALID && finding->words_verdict != FLIPMARK_MARKED &&
      !flipmark_key_describe(tag.key)->signs)
    credit_tag(self, tag.key, query.one_of);
  return FLIPMARK_OK;
}

flipmark_status flipmark_check(flipmark_checker *checker, const flipmark_query *query,
                               const flipmark_finding **finding) {
  TEXT_REQUIRE(query);
  TEXT_REQUIRE(finding);
  *finding = NULL;
  flipmark_query own;
  if (!text_adopt(&own, sizeof own, query)) return TEXT_FAIL_SIZE(flipmark_query);
  flipmark_detector *detector;
  TEXT_TRY(flipmark_checker_detector(checker, own.text != NULL, &detector));
  checker->finding = (flipmark_finding){0};
  TEXT_TRY(test(checker, detector, own));
  *finding = &checker->finding;
  return FLIPMARK_OK;
}

flipmark_status flipmark_check_text(flipmark_checker *checker, const char *text, size_t length,
                                    const flipmark_finding **finding) {
  if (!length) text = "";
  TEXT_REQUIRE(text);
  return flipmark_check(
      checker, &(flipmark_query){.size = sizeof(flipmark_query), .text = text, .length = length},
      finding);
}

static flipmark_status keep_error(flipmark_checker *self, const char *message) {
  free(self->error);
  if (!(self->error = strdup(message))) return TEXT_FAIL_MEMORY();
  flipmark_hide_secrets(self->error);
  self->finding.error = self->error;
  self->finding.result = NULL;
  return FLIPMARK_OK;
}

static flipmark_query query_of(const document_item *item, size_t one_of) {
  flipmark_query query = {.size = sizeof query, .one_of = one_of};
  if (item->kind == ITEM_IDS) {
    query.ids = item->ids;
    query.count = item->length;
  } else {
    query.text = item->text;
    query.length = item->length;
    query.markup = item->markups;
    query.markup_count = item->markup_count;
  }
  return query;
}

flipmark_status check_item(flipmark_checker *checker, const document_item *item, size_t one_of,
                           const flipmark_finding **finding) {
  checker->finding =
      (flipmark_finding){.source = item->source,
                         .skipped = item->kind == ITEM_SKIPPED ? item->message : NULL,
                         .page_starts = item->page_starts,
                         .page_count = item->page_count};
  *finding = &checker->finding;
  if (item->kind == ITEM_SKIPPED) return FLIPMARK_OK;
  if (item->kind == ITEM_ERROR) return keep_error(checker, item->message);
  flipmark_detector *detector;
  TEXT_TRY(flipmark_checker_detector(checker, item->kind == ITEM_TEXT, &detector));
  flipmark_status status = test(checker, detector, query_of(item, one_of));
  if (!status || status == FLIPMARK_ERROR_CANCELLED) return status;
  return keep_error(checker, flipmark_last_error());
}

void flipmark_checker_free(flipmark_checker *checker) {
  if (!checker) return;
  flipmark_detector_free(checker->for_ids);
  flipmark_detector_free(checker->for_text);
  for (size_t i = 0; checker->encoders && i < checker->ring->tokenizer_count; i++)
    if (checker->encoders[i].encode) host_end_encoder(&checker->encoders[i]);
  signature_results_free(&checker->signatures);
  free(checker->encoders);
  free(checker->error);
  free(checker);
}
