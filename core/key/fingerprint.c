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

/* Fixed by the format too. Families of splitters cut it differently, yet llama.cpp cuts it as each
 * original does. So it is in NFC, and has no mark after a letter, no capital after a small letter,
 * no digit beside a letter, and no contraction inside a word. Marks after a symbol tell Qwen 2 from
 * Qwen 3.5. */
#define OPENING "Look"
static const char splitting_probe[] =
    OPENING u8" at how each of these short and plain parts is cut: 20245, 1000000 or 1234567890? "
            u8"I DON'T know, it's what we'll see.\r\n\r\nf(x).name_of;\n// one  two \n\nend "
            u8"\u4e2d\u6587\uff0c\u6211\u4eec T\u6064 \u898b\u308b\u3002 "
            u8"(\u094d\u0930 (\u0e31\u0e19 (\u0e49\u0e2d \u2764\ufe0f done";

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

static void digest_last(flipmark_tokens tokens, size_t count, char out[FM_NAME_SIZE]) {
  fm_secret digest = fm_subkey(&(fm_secret){{0}}, tokens.ids + tokens.count - count, count);
  fm_secret_to_hex(&digest, 8, out);
}

flipmark_status fm_fingerprint(const flipmark_tokenizer *tokenizer, char out[FM_NAME_SIZE]) {
  CHECK_SIZE(tokenizer, flipmark_tokenizer);
  REQUIRE(tokenizer->encode);
  flipmark_tokens tokens;
  TRY(fm_encode(tokenizer, probe, sizeof probe - 1, false, &tokens));
  if (tokens.count < PROBE_TOKENS)
    return FAIL(TOKENIZER, "the tokenizer made only %zu tokens of a long text; turn off truncation",
                tokens.count);
  digest_last(tokens, PROBE_TOKENS, out);
  return FLIPMARK_OK;
}

/* Copies of one tokenizer differ in what they put before a text, so the opening is left out. */
flipmark_status fm_splitting(const flipmark_tokenizer *tokenizer, char out[FM_NAME_SIZE]) {
  flipmark_tokens tokens;
  TRY(fm_encode(tokenizer, OPENING, sizeof OPENING - 1, false, &tokens));
  size_t opening = tokens.count;
  TRY(fm_encode(tokenizer, splitting_probe, sizeof splitting_probe - 1, false, &tokens));
  size_t rest = tokens.count - MIN(opening, tokens.count);
  digest_last(tokens, rest - rest % FM_SEED_RUN, out);
  return FLIPMARK_OK;
}
