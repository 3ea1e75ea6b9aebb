#include "allocate.h"
#include "mac.h"
#include "ring_internal.h"

#include <math.h>
#include <stdlib.h>

struct checker {
  key_ring *ring;
  flipmark_detector_options options;
  model_reader *helper;
  flipmark_detector *for_ids, *for_text; /* Made when first needed. */
  encoder **encoders;                    /* One for each of the ring's tokenizers. */
};

checker *checker_new(key_ring *ring, const flipmark_detector_options *options) {
  checker *self = must_have(malloc(sizeof *self));
  *self = (checker){.ring = ring, .options = *options};
  if (!self->options.alpha) self->options.alpha = FLIPMARK_DEFAULT_ALPHA;
  return self;
}

void checker_use_model_reader(checker *self, model_reader *helper) { self->helper = helper; }

static flipmark_tokenizer tokenizer_for(checker *self, size_t key_index) {
  const key_ring *ring = self->ring;
  size_t index = ring->tokenizer_of_key[key_index];
  if (!self->encoders) self->encoders = must_have(calloc(ring->tokenizer_count, sizeof(encoder *)));
  if (!self->encoders[index])
    self->encoders[index] = must_have(encoder_new(ring->tokenizers[index].opened));
  return encoder_callback(self->encoders[index]);
}

/* Returns NULL, or why there is no detector. */
static const char *prepare(checker *self, flipmark_detector **detector, bool for_text) {
  if (*detector) return NULL;
  const char *error = for_text ? ring_open_tokenizers(self->ring) : NULL;
  if (error) return error;
  flipmark_status status = flipmark_detector_new(&self->options, detector);
  for (size_t i = 0; !status && i < self->ring->count; i++) {
    flipmark_tokenizer callback = for_text ? tokenizer_for(self, i) : (flipmark_tokenizer){0};
    status = flipmark_detector_add_key(*detector, self->ring->keys[i], for_text ? &callback : NULL);
  }
  if (!status && self->helper) status = model_reader_attach(self->helper, *detector);
  if (!status) return NULL;
  flipmark_detector_free(*detector);
  *detector = NULL;
  return flipmark_last_error();
}

static finding unprepared(const char *error) {
  return (finding){.error = formatted("%s", error), .fatal = true};
}

static finding outcome(flipmark_status status, const flipmark_result *result) {
  finding found = {.error = status ? formatted("%s", flipmark_last_error()) : NULL};
  if (!status) finding_keep(&found, result);
  return found;
}

finding check_ids(checker *self, const flipmark_token *ids, size_t count) {
  const char *error = prepare(self, &self->for_ids, false);
  if (error) return unprepared(error);
  const flipmark_result *result = NULL;
  flipmark_status status = flipmark_detect_ids(self->for_ids, ids, count, &result);
  return outcome(status, result);
}

static finding check_words(checker *self, const char *text, size_t length) {
  const char *error = prepare(self, &self->for_text, true);
  if (error) return unprepared(error);
  const flipmark_result *result = NULL;
  flipmark_status status = flipmark_detect_text(self->for_text, text, length, &result);
  return outcome(status, result);
}

/* The p-value is the chance of guessing a MAC. A tag names its key, so there is one guess. */
static void credit_tag(finding *found, const flipmark_key *key, double alpha) {
  double p_value = ldexp(1, -TAG_BITS);
  if (p_value > alpha) return;
  finding_free(found);
  *found = (finding){.by_tag = true,
                     .result = {.verdict = FLIPMARK_MARKED,
                                .p_value = p_value,
                                .log10_p = log10(p_value),
                                .alpha = alpha,
                                .key = key,
                                .payload = FLIPMARK_NO_PAYLOAD}};
}

finding check_text(checker *self, const char *text, size_t length) {
  tag_check tag = tag_verify(self->ring->keys, self->ring->count, text, length);
  finding found = check_words(self, text, tag.body_length);
  if (tag.state == TAG_VALID && !found.error && found.result.verdict != FLIPMARK_MARKED)
    credit_tag(&found, tag.key, self->options.alpha);
  found.tag = tag.state;
  return found;
}

void checker_free(checker *self) {
  flipmark_detector_free(self->for_ids);
  flipmark_detector_free(self->for_text);
  for (size_t i = 0; self->encoders && i < self->ring->tokenizer_count; i++)
    if (self->encoders[i]) encoder_free(self->encoders[i]);
  free(self->encoders);
  free(self);
}
