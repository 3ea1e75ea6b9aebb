/* Finds the carriers of a text, by trying a start at every word. */
#include "carrier/carrier.h"
#include "layers.h"
#include "sample/index.h"
#include "units/unicode.h"
#include "units/words.h"

/* Work is counted in words read. Other text needs about 10 for each of its own, but the noise is
 * public, so one can be built that opens a carrier everywhere. */
enum { WORK_A_WORD = 256, WORK_A_CHECK = 256, WORK_BETWEEN_CALLS = 1 << 14 };
/* A text that repeats itself repeats its false starts. */
enum { MOST_FAILURES = 4 };
/* An Ed25519 signature ends with a number only just past 2^252 at most, which rules out most false
 * messages. */
enum { LAST_BYTE_LIMIT = 17 };

typedef struct {
  flipmark_layer_search *asked;
  const fm_backend *backend;
  fm_words words;
  bool is_placed;
  fm_index failures; /* Of carriers that opened, by their names at that point. */
  size_t work, work_at_call;
} search;

static bool has_failed_often(const fm_index *failures, uint64_t name) {
  size_t count = 0;
  for (size_t item = fm_index_find(failures, name); item != FM_ABSENT; count++)
    item = fm_index_find_older(failures, item);
  return count >= MOST_FAILURES;
}

/* The signed words come right before word `end`. */
static flipmark_status check(search *self, const uint8_t *message, size_t end, bool *is_valid) {
  const flipmark_layer_search *asked = self->asked;
  size_t count = message[0] | (size_t)message[1] << 8;
  if (!count || count > end || message[FM_MESSAGE_BYTES - 1] >= LAST_BYTE_LIMIT) return FLIPMARK_OK;
  if (!self->is_placed) TRY(fm_words_place(&self->words, asked->text, asked->length));
  self->is_placed = true;
  const fm_word_place *places = self->words.places.data;
  size_t from = places[end - count].start, to = places[end].start;
  self->work += WORK_A_CHECK + (to - from) / 8;
  return asked->check(asked->self, from, to, message + FM_COUNT_BYTES, is_valid);
}

static flipmark_status follow(search *self, size_t at) {
  const uint32_t *ids = self->words.ids.data;
  const size_t count = self->words.count;
  fm_carrier carrier = fm_carrier_start(self->asked->key, ids + at - FM_SEED_WORDS);
  fm_weights weights;
  for (; carrier.phase == FM_GREETING && at < count; self->work++)
    fm_carrier_read(self->backend, &carrier, &weights, ids[at++]);
  const uint64_t name = fm_hash_step(self->asked->key->salt, fm_carrier_name(&carrier));
  if (carrier.phase != FM_OPEN || has_failed_often(&self->failures, name)) return FLIPMARK_OK;
  const size_t opener = at - 1;
  uint8_t message[FM_MOST_BYTES + 1] = {0};
  bool is_valid = false;
  for (; carrier.phase == FM_OPEN && at < count && !is_valid; self->work++) {
    int symbol = fm_carrier_read(self->backend, &carrier, &weights, ids[at++]);
    if (symbol == FM_NO_SYMBOL || symbol == FM_TAKE_BACK) continue;
    message[carrier.place - 1] = (uint8_t)symbol;
    if (carrier.place == FM_MESSAGE_BYTES) TRY(check(self, message, opener, &is_valid));
  }
  return is_valid ? FLIPMARK_OK : fm_index_push(&self->failures, name);
}

static flipmark_status keep_to_limits(search *self) {
  const flipmark_detector_options *options = self->asked->options;
  if (self->work > WORK_A_WORD * self->words.count)
    return FAIL(ARGUMENT, "the text has so many false starts of a signature that it must have "
                          "been built to waste time; check a shorter part of it");
  if (!options->progress || self->work - self->work_at_call < WORK_BETWEEN_CALLS)
    return FLIPMARK_OK;
  self->work_at_call = self->work;
  return options->progress(options->progress_self, 0) ? FLIPMARK_OK
                                                      : FAIL(CANCELLED, "the check was cancelled");
}

static flipmark_status check_text(const char *text, size_t length) {
  if (length > FLIPMARK_TEXT_LIMIT)
    return FAIL(ARGUMENT, "a text holds at most %d bytes; split it", FLIPMARK_TEXT_LIMIT);
  for (size_t at = 0, size; (at = fm_skip_ascii(text, at, length)) < length; at += size)
    if (!(size = fm_char_at(text, at, length).length))
      return FAIL(ARGUMENT, "the text is not UTF-8 at byte %zu; convert it first", at);
  return FLIPMARK_OK;
}

static flipmark_status run(search *self) {
  TRY(fm_backend_choose(&self->backend));
  TRY(check_text(self->asked->text, self->asked->length));
  TRY(fm_words_split(&self->words, self->backend, self->asked->text, self->asked->length));
  self->asked->word_count = self->words.count;
  for (size_t at = FM_SEED_WORDS; at < self->words.count; at++) {
    TRY(follow(self, at));
    TRY(keep_to_limits(self));
  }
  return FLIPMARK_OK;
}

flipmark_status flipmark_layer_find_carriers(flipmark_layer_search *asked) {
  search self = {.asked = asked};
  flipmark_status status = run(&self);
  fm_words_free(&self.words);
  fm_buffer_free(&self.failures.links);
  fm_buffer_free(&self.failures.heads);
  return status;
}
