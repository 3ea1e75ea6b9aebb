/* A signing key's tag: "flipmark-tag: KEY-ID SIGNATURE". It is read from the end, past any white
 * space, since whatever wraps the text wraps this line too. */
#include "../core/layers.h"
#include "common.h"
#include "signer.h"
#include "tag.h"

#include <stdio.h>
#include <string.h>

enum { GROUP = 16, DIGITS = 2 * FLIPMARK_SIGNATURE_SIZE };
enum { PACKED_LENGTH = TAG_PREFIX_LENGTH + TAG_ID_LENGTH + DIGITS };
_Static_assert(PACKED_LENGTH + 1 + FLIPMARK_SIGNATURE_SIZE / GROUP < FLIPMARK_TAG_SIZE,
               "the line, with its spaces and its NUL, fits");

static size_t length_of_bom(const char *text, size_t length) {
  return length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

flipmark_status signed_tag_make(const flipmark_key *key, const char *text, size_t length,
                                char line[FLIPMARK_TAG_SIZE]) {
  const size_t start = length_of_bom(text, length);
  uint8_t seed[32], signature[FLIPMARK_SIGNATURE_SIZE];
  flipmark_status status = flipmark_layer_signing_seed(key, flipmark_ed25519(), seed);
  if (!status) status = sign_text(seed, SIGNED_AS_TAG, text + start, length - start, signature);
  text_wipe(seed, sizeof seed);
  TEXT_TRY(status);
  int used = snprintf(line, FLIPMARK_TAG_SIZE, TAG_PREFIX " %s", flipmark_key_describe(key)->id);
  for (size_t i = 0; i < sizeof signature; i++)
    used += snprintf(line + used, FLIPMARK_TAG_SIZE - (size_t)used, "%s%02x", i % GROUP ? "" : " ",
                     signature[i]);
  return FLIPMARK_OK;
}

/* Gathers the last characters of the text, and sets `start` to the first of them. */
static bool pack_tag(const char *text, size_t length, char packed[PACKED_LENGTH + 1],
                     size_t *start) {
  packed[PACKED_LENGTH] = '\0';
  for (size_t left = PACKED_LENGTH; left;) {
    flipmark_layer_trim_unsigned(text, NULL, &length);
    if (!length) return false;
    packed[--left] = text[--length];
    if (left >= TAG_PREFIX_LENGTH && !strspn(packed + left, "0123456789abcdef")) return false;
  }
  *start = length;
  return memcmp(packed, TAG_PREFIX, TAG_PREFIX_LENGTH) == 0;
}

static int value_of(char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; }

flipmark_status signed_tag_verify(const flipmark_ring *ring, const char *text, size_t length,
                                  tag_check *check) {
  char packed[PACKED_LENGTH + 1];
  size_t end;
  if (!pack_tag(text, length, packed, &end)) return FLIPMARK_OK;
  const flipmark_key *key = key_named_by_tag(ring, packed + TAG_PREFIX_LENGTH);
  const size_t start = length_of_bom(text, end);
  *check = (tag_check){key ? FLIPMARK_TAG_ALTERED : FLIPMARK_TAG_UNKNOWN_KEY, key, start,
                       without_last_line_ends(text, end)};
  if (!key || !flipmark_key_describe(key)->signs) return FLIPMARK_OK;
  uint8_t signature[FLIPMARK_SIGNATURE_SIZE];
  const char *digits = packed + PACKED_LENGTH - DIGITS;
  for (size_t i = 0; i < sizeof signature; i++)
    signature[i] = (uint8_t)(16 * value_of(digits[2 * i]) + value_of(digits[2 * i + 1]));
  bool is_valid;
  TEXT_TRY(verify_text(key, SIGNED_AS_TAG, text + start, end - start, signature, &is_valid));
  if (is_valid) check->state = FLIPMARK_TAG_VALID;
  return FLIPMARK_OK;
}
