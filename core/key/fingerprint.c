#include "key/fingerprint.h"
#include "noise/stream.h"

#include <string.h>

enum { PROBE_TOKENS = 48 };

/* Fixed by the format. */
static const char probe[] =
    u8"Seven quiet harbours kept their lanterns burning through the longest night of the winter, "
    u8"and nobody asked who paid for the oil, or why the ferry still ran at dawn with no one "
    u8"aboard. It's 1234567 steps:\n\n    if (x == 42) {\n\treturn caf\u00e9;\n} "
    u8"\u043c\u0438\u0440 \u4e16\u754c";

static const char splitting_probe[] =
    u8"A second look at how the text is cut, long enough for any vocabulary: DON'T split camelCase "
    u8"or 12345678,  or  these?!\r\n\r\n\u0928\u092e\u0938\u094d\u0924\u0947 "
    u8"\u0926\u0941\u0928\u093f\u092f\u093e "
    u8"\u0e2a\u0e27\u0e31\u0e2a\u0e14\u0e35\u0e04\u0e23\u0e31\u0e1a";

flipmark_status fm_encode(const flipmark_tokenizer *tokenizer, const char *text, size_t length,
                          bool with_ends, flipmark_tokens *out) {
  *out = (flipmark_tokens){0};
  const char *failure = tokenizer->encode(tokenizer->self, text, length, with_ends, out);
  if (failure) return FAIL(TOKENIZER, "the tokenizer failed: %s", failure);
  if (out->count > FLIPMARK_TEXT_LIMIT)
    return FAIL(ARGUMENT, "the text has over %d tokens; split it", FLIPMARK_TEXT_LIMIT);
  if (out->count && (!out->ids || (with_ends && !out->ends)))
    return FAIL(TOKENIZER, "the tokenizer left 'ids' or 'ends' NULL");
  return fm_check_ids(out->ids, out->count);
}

static flipmark_status digest_probe(const flipmark_tokenizer *tokenizer, const char *text,
                                    char out[FM_NAME_SIZE]) {
  CHECK_SIZE(tokenizer, flipmark_tokenizer);
  REQUIRE(tokenizer->encode);
  flipmark_tokens tokens;
  TRY(fm_encode(tokenizer, text, strlen(text), false, &tokens));
  if (tokens.count < PROBE_TOKENS)
    return FAIL(TOKENIZER, "the tokenizer made only %zu tokens of a long text; turn off truncation",
                tokens.count);
  fm_secret digest =
      fm_subkey(&(fm_secret){{0}}, tokens.ids + tokens.count - PROBE_TOKENS, PROBE_TOKENS);
  fm_secret_to_hex(&digest, 8, out);
  return FLIPMARK_OK;
}

flipmark_status fm_fingerprint(const flipmark_tokenizer *tokenizer, char out[FM_NAME_SIZE]) {
  return digest_probe(tokenizer, probe, out);
}

flipmark_status fm_splitting(const flipmark_tokenizer *tokenizer, char out[FM_NAME_SIZE]) {
  return digest_probe(tokenizer, splitting_probe, out);
}
