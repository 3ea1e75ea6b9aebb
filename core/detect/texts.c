/* From a text to ids in each pass, and from spans of tokens back to the text. */
#include "detect/detector.h"
#include "units/unicode.h"

#include <math.h>

/* A light pass is run only for a text whose p-value is already this low. It is paid for even when
 * it is not run, so skipping it can only raise p. */
static const double TRACE = 0.25;

static bool share_tokenizer(const fm_ring_entry *a, const fm_ring_entry *b) {
  return a->tokenizer.self == b->tokenizer.self && a->tokenizer.encode == b->tokenizer.encode;
}

static flipmark_status encode_pass(flipmark_detector *detector, const fm_ring_entry *entry,
                                   size_t pass, bool with_ends, flipmark_tokens *tokens) {
  const fm_copy *form = &detector->passes.forms[pass];
  TRY(fm_encode(&entry->tokenizer, form->text, form->length, with_ends, tokens));
  fm_key_test_set_text(&detector->test, tokens->ids, tokens->count);
  return FLIPMARK_OK;
}

/* Tries the keys that share this one's tokenizer, unless an earlier key has done so. */
static flipmark_status try_tokenizer(flipmark_detector *detector, fm_ring_entry *first) {
  for (const fm_ring_entry *earlier = fm_entry_at(detector, 0); earlier < first; earlier++)
    if (share_tokenizer(earlier, first)) return FLIPMARK_OK;
  detector->least_ln_p = 0;
  for (size_t pass = 0; pass < detector->passes.count; pass++) {
    if (pass && fm_pass_is_light(&detector->passes, pass) && detector->least_ln_p > log(TRACE))
      continue;
    flipmark_tokens tokens;
    TRY(encode_pass(detector, first, pass, false, &tokens));
    for (fm_ring_entry *entry = first; entry < fm_entry_at(detector, detector->key_count); entry++)
      if (share_tokenizer(entry, first))
        TRY(fm_try_key(detector, entry, pass, detector->passes.count));
  }
  return FLIPMARK_OK;
}

/* The model reads one pass: the one in which the plain test saw most. All have been paid for. */
static flipmark_status try_model(flipmark_detector *detector) {
  const fm_ring_entry *entry = fm_entry_at(detector, 0);
  while (!fm_model_test_helps(detector->model, entry->key)) entry++;
  size_t pass = detector->best.entry ? detector->best.pass : 0;
  /* With no trace of a mark to go by, a disguise is still worth undoing. */
  if (detector->least_ln_p > log(TRACE)) pass = fm_last_heavy_pass(&detector->passes);
  flipmark_tokens tokens;
  TRY(encode_pass(detector, entry, pass, false, &tokens));
  return fm_try_model(detector, pass, detector->passes.count);
}

/* The byte of the caller's text at which the first `count` tokens end. */
static size_t end_of_tokens(const flipmark_detector *detector, const flipmark_tokens *tokens,
                            size_t count) {
  if (!count) return 0;
  size_t pass = detector->best.pass;
  size_t end =
      count < tokens->count ? tokens->ends[count - 1] : detector->passes.forms[pass].length;
  return fm_pass_offset_back(&detector->passes, pass, end);
}

typedef struct {
  size_t bytes, characters;
} cursor;

static void advance(cursor *at, const char *text, size_t to) {
  for (; at->bytes < to; at->bytes++) at->characters += !fm_is_continuation(text[at->bytes]);
}

static flipmark_status add_details_in_text(flipmark_detector *detector, const char *text) {
  flipmark_tokens tokens;
  TRY(encode_pass(detector, detector->best.entry, detector->best.pass, true, &tokens));
  if (tokens.count != detector->best.tokens)
    return FAIL(TOKENIZER, "the tokenizer split one text in two ways; turn off its dropout");
  TRY(fm_add_details(detector));
  cursor at = {0};
  for (size_t i = 0; i < detector->result.span_count; i++) {
    flipmark_span *span = (flipmark_span *)detector->spans.data + i;
    advance(&at, text, end_of_tokens(detector, &tokens, span->start));
    cursor start = at;
    advance(&at, text, end_of_tokens(detector, &tokens, span->end));
    *span = (flipmark_span){start.characters, at.characters, start.bytes, at.bytes, span->log10_p};
  }
  flipmark_evidence *evidence = detector->evidence.data;
  for (size_t i = 0, last = 0; detector->options.evidence && i < tokens.count; i++) {
    size_t end = end_of_tokens(detector, &tokens, i + 1);
    last = MAX(last, end);
    evidence[i].end_byte = (uint32_t)last;
  }
  return FLIPMARK_OK;
}

flipmark_status flipmark_detect_text(flipmark_detector *detector, const char *text, size_t length,
                                     const flipmark_result **result) {
  REQUIRE(detector);
  REQUIRE(result);
  TRY(fm_start_text(detector, length, result));
  if (!length) text = "";
  REQUIRE(text);
  for (size_t i = 0; i < detector->key_count; i++)
    if (!fm_entry_at(detector, i)->tokenizer.encode)
      return FAIL(TOKENIZER,
                  "key %s has no tokenizer, so it can test only ids; give it the model's",
                  fm_entry_at(detector, i)->key->id);
  TRY(fm_passes_make(&detector->passes, text, length, detector->options.whole));
  for (size_t i = 0; i < detector->key_count; i++)
    TRY(try_tokenizer(detector, fm_entry_at(detector, i)));
  if (detector->model) TRY(try_model(detector));
  if (fm_summarise(detector)) TRY(add_details_in_text(detector, text));
  *result = &detector->result;
  return FLIPMARK_OK;
}
