/* What a reader gets of a response, and what a detector would say of that. */
#include "detect/key_test.h"
#include "sample/sampler.h"

#include <math.h>
#include <stdlib.h>

const char *flipmark_sampler_text(const flipmark_sampler *sampler, size_t *length) {
  const fm_transcript *transcript = &sampler->transcript;
  uint32_t start =
      fm_page_at(transcript, fm_history_now(&sampler->history)->visible_start)->text_length;
  *length = fm_page_now(transcript)->text_length - start;
  return (const char *)transcript->text.data + start;
}

static flipmark_status test_units(const flipmark_sampler *sampler, const flipmark_token *ids,
                                  size_t count, flipmark_receipt *receipt) {
  fm_key_test test = {.backend = sampler->history.backend};
  fm_outcome outcome;
  fm_key_test_set_text(&test, ids, count);
  flipmark_status status = fm_key_test_set_key(&test, sampler->key);
  if (!status) status = fm_key_test_variant(&test, sampler->history.variant, &outcome);
  if (!status) {
    double ln_p = MIN(outcome.ln_p + fm_key_test_ln_price(&test), 0);
    receipt->scored = outcome.scored;
    receipt->log10_p = ln_p / M_LN10;
    receipt->verdict = fm_verdict(ln_p, outcome.scored, FLIPMARK_DEFAULT_ALPHA);
  }
  fm_key_test_free(&test);
  return status;
}

static flipmark_status fill_receipt(const flipmark_sampler *sampler, flipmark_receipt *receipt) {
  const fm_history *history = &sampler->history;
  size_t start = fm_history_now(history)->visible_start;
  flipmark_token *seen = malloc((history->count - start + 1) * sizeof *seen);
  if (!seen) return FAIL_MEMORY();
  for (size_t i = start; i < history->count; i++)
    if (!fm_is_control(sampler->options.vocabulary, fm_history_tokens(history)[i]))
      seen[receipt->tokens++] = fm_history_tokens(history)[i];
  flipmark_status status = FLIPMARK_OK;
  fm_units words = fm_units_of(sampler);
  size_t hidden = fm_page_at(&sampler->transcript, start)->word_count;
  if (sampler->sender.key) {
    fm_sending_report(fm_sending_now(&sampler->sender, &sampler->transcript), words.count - hidden,
                      receipt);
  } else if (fm_marks_words(sampler)) {
    status =
        test_units(sampler, words.count ? words.ids + hidden : seen, words.count - hidden, receipt);
  } else if (sampler->key) {
    status = test_units(sampler, seen, receipt->tokens, receipt);
  }
  free(seen);
  return status;
}

flipmark_status flipmark_sampler_receipt(const flipmark_sampler *sampler,
                                         flipmark_receipt *receipt) {
  REQUIRE(sampler);
  CHECK_GROWN_SIZE(receipt, flipmark_receipt, moved);
  flipmark_receipt whole = {.size = receipt->size,
                            .marked = fm_history_now(&sampler->history)->marked,
                            .verdict = FLIPMARK_NO_EVIDENCE};
  fm_ensure_report(&sampler->ensure, &whole);
  TRY(fill_receipt(sampler, &whole));
  memcpy(receipt, &whole, whole.size);
  return FLIPMARK_OK;
}
