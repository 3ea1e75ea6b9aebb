/* The little of Unicode that the clean-up needs. */
#pragma once

#include "base.h"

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

/* Returns the number of bytes. */
size_t fm_char_write(uint32_t code, char out[4]);

typedef enum {
  FM_NO_ALPHABET,
  FM_LATIN,
  FM_CYRILLIC,
  FM_GREEK,
  FM_STYLED_LATIN,
  FM_ALPHABETS
} fm_alphabet;

static inline fm_alphabet fm_alphabet_of(uint32_t code) {
  if (code < 0x250)
    return (code | 32) - 'a' < 26 || (code >= 0xC0 && (code | 32) != 0xF7) ? FM_LATIN
                                                                           : FM_NO_ALPHABET;
  if (code - 0x386 <= 0x3FF - 0x386) return FM_GREEK;
  if (code - 0x400 <= 0x52F - 0x400) return FM_CYRILLIC;
  bool styled = code - 0xFF21 < 26 || code - 0xFF41 < 26 || code - 0x1D400 <= 0x1D6A3 - 0x1D400;
  return styled ? FM_STYLED_LATIN : FM_NO_ALPHABET;
}

/* Han, kana, Hangul and their punctuation, but for the invisible Hangul filler. */
static inline bool fm_is_east_asian(uint32_t code) {
  return code - 0x2E80 < 0xD800 - 0x2E80 && code != 0x3164;
}

/* The letter of that alphabet that looks the same, or 0. */
uint32_t fm_twin_in(fm_alphabet alphabet, uint32_t code);

/* Unicode's Default_Ignorable_Code_Point. fm_is_invisible is the same, and quick on letters. */
bool fm_is_default_ignorable(uint32_t code);

static inline bool fm_is_invisible(uint32_t code) {
  if (code < 0x115F) return code == 0xAD || code == 0x34F || code == 0x61C;
  return !fm_is_east_asian(code) && fm_is_default_ignorable(code);
}

/* Whether a script spells with this invisible character between these two. */
bool fm_script_uses(uint32_t invisible, uint32_t before, uint32_t after);
/* Whether it selects or joins glyphs there, as in an emoji. `before` may be invisible too. */
bool fm_glyph_uses(uint32_t invisible, uint32_t before, uint32_t after);

bool fm_is_odd_space(uint32_t code);
/* What a keyboard would give for a typesetter's quote, ellipsis or ligature, or NULL. */
const char *fm_typed_form(uint32_t code);
