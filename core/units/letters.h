/* The letters that a reader sees in a character: no case, accent or style. See docs/format.md. */
#pragma once

#include "base.h"

typedef enum { FM_ENDS_WORD, FM_VANISHES, FM_ONE_LETTER, FM_SEVERAL } fm_fold_kind;

enum { FM_FOLD_BLOCK = 64, FM_FOLD_TABLE_END = 0x31380 };
extern const uint16_t fm_fold_blocks[FM_FOLD_TABLE_END / FM_FOLD_BLOCK];
/* The low two bits are the kind. The rest is what to add to the character to get its one letter,
 * where its several start in fm_fold_sequences, or its ASCII form if it is a digit. */
extern const int32_t fm_folds[];
/* Each ends with 0, and has a space wherever a word ends. */
extern const uint16_t fm_fold_sequences[];

static inline int32_t fm_fold_of(uint32_t code) {
  if (code < FM_FOLD_TABLE_END)
    return fm_folds[fm_fold_blocks[code / FM_FOLD_BLOCK] * FM_FOLD_BLOCK + code % FM_FOLD_BLOCK];
  bool is_tag = code == 0xE0001 || code - 0xE0020 < 0x60, is_selector = code - 0xE0100 < 0xF0;
  return is_tag || is_selector ? FM_VANISHES : FM_ENDS_WORD;
}

static inline fm_fold_kind fm_kind_of_fold(int32_t fold) { return (fm_fold_kind)(fold & 3); }
static inline uint32_t fm_letter_of_fold(int32_t fold, uint32_t code) {
  return code + (uint32_t)(fold >> 2);
}

/* '0' to '9', or 0. */
static inline char fm_digit_of_fold(int32_t fold) {
  return fm_kind_of_fold(fold) == FM_ENDS_WORD ? (char)(fold >> 2) : 0;
}

/* Thai and Lao, Myanmar, Khmer, kana, and Han. It works on vectors too. */
#define FM_IS_UNSPACED(letter)                                                                     \
  (((letter) - 0xE00 < 0x100) | ((letter) - 0x1000 < 0xA0) | ((letter) - 0x1780 < 0x80) |          \
   ((letter) - 0x3040 < 0xC0) | ((letter) - 0x3400 < 0x6C00) | ((letter) - 0xF900 < 0x200) |       \
   ((letter) - 0x20000 < 0x20000))

/* Writes the text's letters and digits in order, as UTF-8, but for the numbers of a list's items,
 * which copying drops. Returns their length, and writes no more than `room` bytes and no NUL.
 * Stored hashes depend on the result, so it never changes. */
size_t fm_fold_text(const char *text, size_t length, char *out, size_t room);
