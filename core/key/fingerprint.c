/* Tells tokenizers apart by what they do. */
#include "key/key.h"

#include <string.h>

enum { PROBE_TOKENS = 48 };

/* Fixed by the format. */
static const char probe[] =
    u8"Seven quiet harbours kept their lanterns burning through the longest night of the winter, "
    u8"and nobody asked who paid for the oil, or why the ferry still ran at dawn with no one "
    u8"aboard. It's 1234567 steps:\n\n    if (x == 42) {\n\treturn caf\u00e9;\n} "
    u8"\u043c\u0438\u0440 \u4e16\u754c";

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

flipmark_status fm_fingerprint(const flipmark_tokenizer *tokenizer, char out[FM_NAME_SIZE]) {
  CHECK_SIZE(tokenizer, flipmark_tokenizer);
  REQUIRE(tokenizer->encode);
  flipmark_tokens tokens;
  TRY(fm_encode(tokenizer, probe, sizeof probe - 1, false, &tokens));
  if (tokens.count < PROBE_TOKENS)
    return FAIL(TOKENIZER, "the tokenizer made only %zu tokens of a long text; turn off truncation",
                tokens.count);
  fm_secret digest =
      fm_subkey(&(fm_secret){{0}}, tokens.ids + tokens.count - PROBE_TOKENS, PROBE_TOKENS);
  fm_secret_to_hex(&digest, 8, out);
  return FLIPMARK_OK;
}

flipmark_status flipmark_key_check_tokenizer(const flipmark_key *key,
                                             const flipmark_tokenizer *tokenizer) {
  REQUIRE(key);
  char found[FM_NAME_SIZE];
  TRY(fm_fingerprint(tokenizer, found));
  if (!key->info.fingerprint || strcmp(found, key->fingerprint) == 0) return FLIPMARK_OK;
  return FAIL(TOKENIZER,
              "wrong tokenizer: its fingerprint is %s, but key %s needs %s; use %s, or make a key "
              "for this one",
              found, key->id, key->fingerprint,
              key->tokenizer ? key->tokenizer : "the one that the key was made for");
}
