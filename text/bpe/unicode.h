/* Characters, classed as `tokenizers` classes them. */
#pragma once

#include "support.h"

enum {
  CLASS_UPPER = 1, /* A letter without case is both upper and lower. */
  CLASS_LOWER = 2,
  CLASS_LETTER = CLASS_UPPER | CLASS_LOWER,
  CLASS_MARK = 4,
  CLASS_NUMBER = 8, /* To a pattern. */
  CLASS_SPACE = 16,
  CLASS_DIGIT = 32,    /* To the Digits pre-tokenizer, which knows a few more. */
  CLASS_UNSTABLE = 64, /* NFC may change it, move it, or join it to what is before. */
  CLASS_BASE = 128,    /* NFC may change it when an unstable character follows. */
};

/* What only some patterns ask. */
enum {
  KIND_SIGN = 1, /* Punctuation or a symbol. */
  KIND_HAN = 2,
  KIND_DECIMAL = 4,
  KIND_WORD = 8, /* To a pattern's word boundary. */
};

enum { CODE_LIMIT = 1 << 21 }; /* Above all that four bytes can spell. */

/* By code point. Call unicode_prepare first. */
extern uint8_t unicode_classes[CODE_LIMIT];
void unicode_prepare(void);
extern uint8_t unicode_kinds[CODE_LIMIT];
void unicode_prepare_kinds(void);

/* SentencePiece's spelling of a space. */
#define SPACE_MARK "\xE2\x96\x81"

typedef struct {
  uint32_t code, length;
} character;

static inline bool is_continuation(uint8_t byte) { return (byte & 0xC0) == 0x80; }

/* Does not validate, but never reads past the text: what is left of a cut character comes back a
 * byte at a time, as U+FFFD. */
ALWAYS_INLINE character character_at(slice text, size_t at) {
  const uint8_t *b = text.bytes + at;
  size_t left = text.length - at;
  uint32_t lead = b[0];
  if (lead < 0x80) return (character){lead, 1};
  if (lead >= 0xF0) {
    if (left >= 4)
      return (character){(lead & 7) << 18 | (b[1] & 63) << 12 | (b[2] & 63) << 6 | (b[3] & 63), 4};
  } else if (lead >= 0xE0) {
    if (left >= 3) return (character){(lead & 15) << 12 | (b[1] & 63) << 6 | (b[2] & 63), 3};
  } else if (lead >= 0xC0 && left >= 2) {
    return (character){(lead & 31) << 6 | (b[1] & 63), 2};
  }
  return (character){0xFFFD, 1};
}

/* Returns its length. */
static inline size_t character_write(uint32_t code, uint8_t bytes[4]) {
  size_t length = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  for (size_t i = length - 1; i; i--, code >>= 6) bytes[i] = 0x80 | (code & 63);
  bytes[0] = (uint8_t)(length == 1 ? code : 0xFF00 >> length | code);
  return length;
}

/* Where the character before `at` starts. `at` is above 0. */
static inline size_t character_before(slice text, size_t at) {
  size_t start = at - 1;
  while (start && at - start < 4 && is_continuation(text.bytes[start])) start--;
  return start;
}

ALWAYS_INLINE uint8_t class_at(slice text, size_t at) {
  return unicode_classes[character_at(text, at).code];
}

ALWAYS_INLINE uint8_t kind_at(slice text, size_t at) {
  return unicode_kinds[character_at(text, at).code];
}
