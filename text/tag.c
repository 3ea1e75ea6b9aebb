#include "tag.h"
#include "common.h"
#include "host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "flipmark-tag:"
enum {
  PREFIX_LENGTH = sizeof PREFIX - 1,
  ID_LENGTH = 16,
  CODE_START = PREFIX_LENGTH + 1 + ID_LENGTH + 1,
  LINE_LENGTH = CODE_START + TAG_BITS / 4
};
_Static_assert(LINE_LENGTH + 1 == FLIPMARK_TAG_SIZE, "a tag line and its NUL fit");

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
  uint8_t code[32];
  TEXT_TRY(authenticate(key, text, length, code));
  snprintf(line, FLIPMARK_TAG_SIZE, PREFIX " %s ", flipmark_key_describe(key)->id);
  for (size_t i = 0; i < TAG_BITS / 8; i++) snprintf(line + CODE_START + 2 * i, 3, "%02x", code[i]);
  return FLIPMARK_OK;
}

/* Colons are rare, so memchr finds the candidates quickly. */
static const char *last_tag_line(const char *text, size_t length) {
  const char *found = NULL, *end = text + length;
  for (const char *at = text; (at = memchr(at, ':', (size_t)(end - at)));) {
    if (++at - text < PREFIX_LENGTH) continue;
    const char *line = at - PREFIX_LENGTH;
    if ((line == text || line[-1] == '\n') && memcmp(line, PREFIX, PREFIX_LENGTH) == 0)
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

flipmark_status tag_verify(const flipmark_ring *ring, const char *text, size_t length,
                           tag_check *check) {
  const char *end = text + length, *line = last_tag_line(text, length);
  *check = (tag_check){line ? FLIPMARK_TAG_ALTERED : FLIPMARK_TAG_ABSENT, NULL, length};
  if (!line) return FLIPMARK_OK;
  while (end[-1] && strchr(" \t\r\n", end[-1])) end--;
  /* Anything else on or after the line is unauthenticated, and must be tested with the words. */
  if (end - line != LINE_LENGTH || memchr(line, '\n', LINE_LENGTH)) return FLIPMARK_OK;
  check->body_length = without_last_line_ends(text, (size_t)(line - text));
  check->state = FLIPMARK_TAG_UNKNOWN_KEY;
  const flipmark_key *key;
  for (size_t i = 0; (key = flipmark_ring_key(ring, i)); i++)
    if (memcmp(line + PREFIX_LENGTH + 1, flipmark_key_describe(key)->id, ID_LENGTH) == 0) break;
  if (!key) return FLIPMARK_OK;
  char expected[FLIPMARK_TAG_SIZE];
  TEXT_TRY(flipmark_tag_make(key, text, check->body_length, expected));
  check->state = is_same_line(line, expected) ? FLIPMARK_TAG_VALID : FLIPMARK_TAG_ALTERED;
  check->key = key;
  return FLIPMARK_OK;
}
