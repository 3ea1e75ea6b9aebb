#include "mac.h"
#include "documents/stream.h"

#include <sodium.h>
#include <string.h>

#define PREFIX "flipmark-tag:"
enum { PREFIX_LENGTH = sizeof PREFIX - 1, ID_END = PREFIX_LENGTH + 1 + 16 };
_Static_assert(ID_END + 1 + TAG_BITS / 4 + 1 == TAG_LINE_SIZE, "a tag line and its NUL fit");

size_t without_last_line_ends(const char *text, size_t length) {
  while (length && (text[length - 1] == '\n' || text[length - 1] == '\r')) length--;
  return length;
}

static void authenticate(const flipmark_key *key, const char *text, size_t length,
                         uint8_t mac[crypto_auth_hmacsha256_BYTES]) {
  uint8_t secret[32];
  crypto_auth_hmacsha256_state state;
  flipmark_key_derive_tag_secret(key, secret);
  crypto_auth_hmacsha256_init(&state, secret, sizeof secret);
  const uint8_t *bytes = (const uint8_t *)text;
  size_t start = byte_order_mark(text, length), end = without_last_line_ends(text, length);
  for (size_t i = start; i + 1 < end; i++) {
    if (text[i] != '\r' || text[i + 1] != '\n') continue;
    crypto_auth_hmacsha256_update(&state, bytes + start, i - start);
    start = i + 1;
  }
  crypto_auth_hmacsha256_update(&state, bytes + start, end - start);
  crypto_auth_hmacsha256_final(&state, mac);
  sodium_memzero(secret, sizeof secret);
  sodium_memzero(&state, sizeof state);
}

void tag_make(const flipmark_key *key, const char *text, size_t length, char line[TAG_LINE_SIZE]) {
  uint8_t mac[crypto_auth_hmacsha256_BYTES];
  authenticate(key, text, length, mac);
  snprintf(line, TAG_LINE_SIZE, PREFIX " %s ", flipmark_key_describe(key)->id);
  sodium_bin2hex(line + ID_END + 1, TAG_BITS / 4 + 1, mac, TAG_BITS / 8);
}

static const char *last_tag_line(const char *text) {
  const char *found = NULL;
  for (const char *at = text; (at = strstr(at, PREFIX)); at += PREFIX_LENGTH)
    if (at == text || at[-1] == '\n') found = at;
  return found;
}

tag_check tag_verify(flipmark_key *const *keys, size_t key_count, const char *text, size_t length) {
  const char *end = text + length, *line = last_tag_line(text);
  if (!line) return (tag_check){.state = TAG_ABSENT, .body_length = length};
  while (end[-1] && strchr(" \t\r\n", end[-1])) end--;
  /* Anything else on or after the line is unauthenticated, and must be tested with the words. */
  if (end - line != TAG_LINE_SIZE - 1 || memchr(line, '\n', TAG_LINE_SIZE - 1))
    return (tag_check){.state = TAG_ALTERED, .body_length = length};
  tag_check check = {.state = TAG_UNKNOWN_KEY,
                     .body_length = without_last_line_ends(text, (size_t)(line - text))};
  for (size_t i = 0; i < key_count; i++) {
    if (memcmp(line + PREFIX_LENGTH + 1, flipmark_key_describe(keys[i])->id, 16) != 0) continue;
    char expected[TAG_LINE_SIZE];
    tag_make(keys[i], text, check.body_length, expected);
    check.state = sodium_memcmp(line, expected, TAG_LINE_SIZE - 1) == 0 ? TAG_VALID : TAG_ALTERED;
    check.key = keys[i];
    break;
  }
  return check;
}
