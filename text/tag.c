#include "tag.h"
#include "common.h"
#include "host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  CODE_START = TAG_PREFIX_LENGTH + 1 + TAG_ID_LENGTH + 1,
  LINE_LENGTH = CODE_START + TAG_BITS / 4
};
_Static_assert(LINE_LENGTH < FLIPMARK_TAG_SIZE, "a tag line and its NUL fit");

size_t without_last_line_ends(const char *text, size_t length) {
  while (length && (text[length - 1] == '\n' || text[length - 1] == '\r')) length--;
  return length;
}

/* Leaves out what saving a file may change: a byte-order mark, CRLF and the last line ends. */
static flipmark_status authenticate(const flipmark_key *key, const char *text, size_t length,
                                    uint8_t code[32]) {
  length = without_last_line_ends(text, length);
  char *plain = malloc(length + 1);
  if (!plain) return TEXT_FAIL_MEMORY();
  size_t kept = 0;
  for (size_t i = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; i < length; i++)
    if (text[i] != '\r' || text[i + 1] != '\n') plain[kept++] = text[i];
  uint8_t secret[32];
  flipmark_key_derive_tag_secret(key, secret);
  flipmark_status status = host_hmac_sha256(secret, plain, kept, code);
  text_wipe(secret, sizeof secret);
  free(plain);
  return status;
}

flipmark_status flipmark_tag_make(const flipmark_key *key, const char *text, size_t length,
                                  char line[FLIPMARK_TAG_SIZE]) {
  TEXT_REQUIRE(key);
  TEXT_REQUIRE(text);
  TEXT_REQUIRE(line);
  if (flipmark_key_describe(key)->signs) return signed_tag_make(key, text, length, line);
  uint8_t code[32];
  TEXT_TRY(authenticate(key, text, length, code));
  snprintf(line, FLIPMARK_TAG_SIZE, TAG_PREFIX " %s ", flipmark_key_describe(key)->id);
  for (size_t i = 0; i < TAG_BITS / 8; i++) snprintf(line + CODE_START + 2 * i, 3, "%02x", code[i]);
  return FLIPMARK_OK;
}

/* Colons are rare, so memchr finds the candidates quickly. */
static const char *last_tag_line(const char *text, size_t length) {
  const char *found = NULL, *end = text + length;
  for (const char *at = text; (at = memchr(at, ':', (size_t)(end - at)));) {
    if (++at - text < TAG_PREFIX_LENGTH) continue;
    const char *line = at - TAG_PREFIX_LENGTH;
    if ((line == text || line[-1] == '\n') && memcmp(line, TAG_PREFIX, TAG_PREFIX_LENGTH) == 0)
      found = line;
  }
  return found;
}

/* Its time does not tell how much of a guess was right. */
static bool is_same_line(const char *given, const char *expected) {
  volatile unsigned difference = 0;
  for (size_t i = 0; i < LINE_LENGTH; i++) difference |= (unsigned char)(given[i] ^ expected[i]);
  return !difference;
}

const flipmark_key *key_named_by_tag(const flipmark_ring *ring, const char *id) {
  const flipmark_key *key;
  for (size_t i = 0; (key = flipmark_ring_key(ring, i)); i++)
    if (memcmp(id, flipmark_key_describe(key)->id, TAG_ID_LENGTH) == 0) break;
  return key;
}

flipmark_status tag_verify(const flipmark_ring *ring, const char *text, size_t length,
                           tag_check *check) {
  *check = (tag_check){.body_length = length};
  TEXT_TRY(signed_tag_verify(ring, text, length, check));
  const char *end = text + length, *line = check->state ? NULL : last_tag_line(text, length);
  if (!line) return FLIPMARK_OK;
  check->state = FLIPMARK_TAG_ALTERED;
  while (end[-1] && strchr(" \t\r\n", end[-1])) end--;
  /* Anything else on or after the line is unauthenticated, and must be tested with the words. */
  if (end - line != LINE_LENGTH || memchr(line, '\n', LINE_LENGTH)) return FLIPMARK_OK;
  check->body_length = without_last_line_ends(text, (size_t)(line - text));
  const flipmark_key *key = key_named_by_tag(ring, line + TAG_PREFIX_LENGTH + 1);
  if (!key) check->state = FLIPMARK_TAG_UNKNOWN_KEY;
  if (!key || flipmark_key_describe(key)->signs) return FLIPMARK_OK;
  char expected[FLIPMARK_TAG_SIZE];
  TEXT_TRY(flipmark_tag_make(key, text, check->body_length, expected));
  check->state = is_same_line(line, expected) ? FLIPMARK_TAG_VALID : FLIPMARK_TAG_ALTERED;
  check->key = key;
  return FLIPMARK_OK;
}
