/* What the clean-up knows of a character, from Unicode's data. tables/make_traits.py reads this
 * file for the sorts. */
#pragma once

#include "base.h"

typedef enum {
  FM_PLAIN,
  /* The letters of the alphabets in which a word can be respelled. */
  FM_LATIN,
  FM_CYRILLIC,
  FM_GREEK,
  FM_ARMENIAN,
  FM_HEBREW,
  FM_ARABIC,
  /* What else can pass for one of them. */
  FM_STRAY_TWIN,  /* A letter of any other script. */
  FM_LATIN_TWIN,  /* A Latin letter that looks like one of ASCII, as the dotless i does. */
  FM_SYMBOL_TWIN, /* A sign or a digit. */

  FM_OTHER_LETTER,
  FM_MARK,
  FM_COMPOSING, /* An accent or a Hangul letter that may make one character with the last. */
  FM_HAN,
  FM_KANA,
  FM_LOW_QUOTE,

  /* These have a plain form. */
  FM_STYLED_LETTER, /* Mathematical, full-width, circled, raised and so on. */
  FM_STYLED_SIGN,
  FM_WIDE_STOP, /* The full-width punctuation that Chinese and Japanese are written with. */
  FM_CIRCLED_NUMBER,
  FM_HALF_WIDTH,
  FM_VARIANT, /* A ligature, an Arabic letter's shape or a Han radical, as PDFs hold them. */
  FM_KANA_TWIN,
  FM_TYPESET, /* Curly quotes, hyphens and the ellipsis. */
  FM_PUNCTUATION_TWIN,

  FM_INVISIBLE,
  FM_FILLER, /* A Hangul filler, which some fonts draw as a space and others not at all. */
  FM_BLANK,
  FM_LINE_END,
} fm_sort;

/* Beside the alphabets, a word can be respelled in digits. */
#define FM_NUMERALS FM_STRAY_TWIN

typedef uint16_t fm_traits;
enum {
  FM_SORT_BITS = 31,
  FM_IN_USE = 1 << 5, /* A letter that some language is commonly written with. */
  FM_CAPITAL = 1 << 6,
  FM_SMALL = 1 << 7,
  FM_ASCII_TWIN = 1 << 15, /* It is a letter of ASCII, or looks like one. */
};

enum { FM_TRAIT_BLOCK = 64, FM_TRAIT_TABLE_END = 0x20000 };
extern const uint16_t fm_trait_blocks[FM_TRAIT_TABLE_END / FM_TRAIT_BLOCK];
extern const fm_traits fm_trait_table[];

static inline fm_traits fm_traits_of(uint32_t code) {
  if (code >= FM_TRAIT_TABLE_END)
    return code < 0x40000 ? FM_HAN : code >> 12 == 0xE0 ? FM_INVISIBLE : FM_PLAIN;
  size_t block = fm_trait_blocks[code / FM_TRAIT_BLOCK];
  return fm_trait_table[block * FM_TRAIT_BLOCK + code % FM_TRAIT_BLOCK];
}

// NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the table holds only sorts
static inline fm_sort fm_sort_in(fm_traits traits) { return traits & FM_SORT_BITS; }
static inline fm_sort fm_sort_of(uint32_t code) { return fm_sort_in(fm_traits_of(code)); }

/* A set of sorts has the bit 1 << sort for each. */
#define FM_SET(sort) (1U << (sort))
#define FM_ALPHABETS (FM_SET(FM_ARABIC + 1) - FM_SET(FM_LATIN))
#define FM_RESPELLABLE (FM_SET(FM_SYMBOL_TWIN + 1) - FM_SET(FM_LATIN))
#define FM_EAST_ASIAN (FM_SET(FM_HAN) | FM_SET(FM_KANA) | FM_SET(FM_KANA_TWIN))
static inline bool fm_is_among(fm_sort sort, uint32_t set) { return set >> sort & 1; }

/* The set of the alphabets, and FM_NUMERALS, that have it, or a twin of it, in use. */
static inline uint32_t fm_spellings_in(fm_traits traits) { return traits >> 7 & 0xFE; }
/* For a character that has such a twin. */
uint32_t fm_twin_in(fm_sort alphabet, uint32_t code);

enum { FM_LONGEST_PLAIN_FORM = 6 };
/* For a character that has one. Returns its length. */
size_t fm_plain_form(uint32_t code, char form[FM_LONGEST_PLAIN_FORM]);
