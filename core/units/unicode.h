/* UTF-8. */
#pragma once

#include "base.h"

#include <string.h>

typedef struct {
  uint32_t code;
  uint32_t length; /* In bytes. 0: not valid UTF-8. */
} fm_char;

static inline bool fm_is_continuation(char byte) { return ((unsigned char)byte & 0xC0) == 0x80; }

static inline fm_char fm_char_at(const char *text, size_t at, size_t end) {
  uint32_t first = (unsigned char)text[at];
  if (first < 0x80) return (fm_char){first, 1};
  uint32_t length = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2, code = first & 0x7FU >> length;
  if (first < 0xC2 || first > 0xF4 || end - at < length) return (fm_char){0};
  for (uint32_t i = 1; i < length; i++) {
    if (!fm_is_continuation(text[at + i])) return (fm_char){0};
    code = code << 6 | ((unsigned char)text[at + i] & 0x3F);
  }
  bool overlong = length > 2 && code < (length == 3 ? 0x800 : 0x10000);
  bool surrogate = code >> 11 == 0xD800 >> 11;
  return overlong || surrogate || code > 0x10FFFF ? (fm_char){0} : (fm_char){code, length};
}

/* In valid text: the character at `at`, and the one that ends there. Past either end, 0. */
static inline uint32_t fm_code_at(const char *text, size_t at, size_t end) {
  return at < end ? fm_char_at(text, at, end).code : 0;
}

static inline uint32_t fm_code_before(const char *text, size_t end) {
  size_t at = end ? end - 1 : 0;
  while (at && fm_is_continuation(text[at])) at--;
  return fm_code_at(text, at, end);
}

/* Returns the number of bytes. */
size_t fm_char_write(uint32_t code, char out[4]);

/* The first byte from `at` on that is beyond ASCII, or `length`. */
static inline size_t fm_skip_ascii(const char *text, size_t at, size_t length) {
  for (uint64_t eight; length - at >= 8; at += 8) {
    memcpy(&eight, text + at, 8);
    eight &= 0x8080808080808080ULL;
    if (eight && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
      return at + (size_t)__builtin_ctzll(eight) / 8;
    if (eight) break;
  }
  while (at < length && (unsigned char)text[at] < 0x80) at++;
  return at;
}

/* Given a literal, the compiler makes a few comparisons of this. */
static inline bool fm_is_one_of(uint32_t code, const char *ascii) {
  const size_t count = strlen(ascii);
  bool found = false;
#pragma GCC unroll 16
  for (size_t i = 0; i < count; i++) found |= code == (unsigned char)ascii[i];
  return found;
}
