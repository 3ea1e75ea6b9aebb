/* The common split patterns, matched 64 bytes at a time with a bit for each byte. It needs AVX2. */
#pragma once

#include "pieces.h"

#include <immintrin.h>

enum { WINDOW = 64 };

typedef struct {
  __m256i low, high;
} window;

ALWAYS_INLINE uint64_t top_bits(__m256i low, __m256i high) {
  return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

ALWAYS_INLINE __m256i half_between(__m256i half, int least, int most, char fold) {
  half = _mm256_or_si256(half, _mm256_set1_epi8(fold));
  if (least == most) return _mm256_cmpeq_epi8(half, _mm256_set1_epi8((char)least));
  return _mm256_cmpgt_epi8(_mm256_add_epi8(half, _mm256_set1_epi8((char)(127 - most))),
                           _mm256_set1_epi8((char)(126 - most + least)));
}

/* The bytes from `least` to `most`, once the bits of `fold` are set in them. */
ALWAYS_INLINE uint64_t between(const window *bytes, int least, int most, char fold) {
  return top_bits(half_between(bytes->low, least, most, fold),
                  half_between(bytes->high, least, most, fold));
}

ALWAYS_INLINE uint64_t equal_to(const window *bytes, int byte) {
  return between(bytes, byte, byte, 0);
}

ALWAYS_INLINE uint64_t firsts(uint64_t runs) { return runs & ~(runs << 1); }

/* Each run, from its first seed on. */
ALWAYS_INLINE uint64_t spread(uint64_t seeds, uint64_t runs) {
  return (((runs + seeds) ^ runs) | seeds) & runs;
}

typedef struct {
  uint64_t letters, digits, spaces, white, symbols;
  uint64_t continuations;
} window_classes;

/* Each of these characters, from its first byte to its last. */
ALWAYS_INLINE uint64_t whole(uint64_t leads, window_classes is) {
  return leads | spread(leads << 1 & is.continuations, is.continuations);
}

/* Adds the letters beyond ASCII. Returns the bytes before the first character there that is neither
 * a letter nor a symbol. */
ALWAYS_INLINE uint64_t add_foreign(style rules, slice text, size_t at, uint64_t foreign,
                                   window_classes *is) {
  const uint8_t letter = CLASS_LETTER | (rules.marks ? CLASS_MARK : 0);
  uint64_t leads = foreign & ~is->continuations, letters = 0;
  for (; leads && !rules.cased; leads &= leads - 1) {
    uint8_t class = class_at(text, at + __builtin_ctzll(leads));
    if (class & (CLASS_NUMBER | CLASS_DIGIT | CLASS_SPACE)) break;
    letters |= leads & -leads & -(uint64_t)!!(class & letter);
  }
  is->letters |= whole(letters, *is);
  return (leads - 1) & ~leads;
}

ALWAYS_INLINE uint64_t gpt2_starts(style rules, window_classes is) {
  uint64_t alone = rules.digits_first ? is.digits : 0;
  uint64_t words = firsts(is.letters) | firsts(is.digits) | firsts(is.symbols);
  return (words & ~(is.spaces << 1)) | alone | firsts(is.white) |
         (is.white & ~((is.white | alone) >> 1));
}

ALWAYS_INLINE uint64_t later_starts(style rules, const window *bytes, window_classes is) {
  uint64_t line_ends = equal_to(bytes, '\n') | equal_to(bytes, '\r');
  uint64_t blanks = is.white & ~line_ends;
  uint64_t trailing = spread(line_ends & is.symbols << 1,
                             line_ends | (takes_slashes(rules) ? equal_to(bytes, '/') : 0));
  uint64_t symbols = firsts(is.symbols & ~trailing) & ~(is.spaces << 1);
  uint64_t words = firsts(is.letters) & ~((blanks | whole(symbols, is)) << 1);
  if (rules.cased) {
    uint64_t small = between(bytes, 'a', 'z', 0);
    words |= is.letters & ~small & small << 1;
  }
  uint64_t numbers = rules.digits == 1 ? is.digits : firsts(is.digits);
  if (rules.digits == 3)
    for (uint64_t more = numbers, fourths = is.digits & is.digits << 1 & is.digits << 2; more;)
      numbers |= more = more << 3 & fourths;
  /* An indent starts a piece, unless its line is blank. */
  uint64_t indents = blanks & line_ends << 1;
  for (uint64_t blank_lines = (blanks + indents) & line_ends; blank_lines;
       blank_lines &= blank_lines - 1) {
    uint64_t earlier = indents & ((blank_lines & -blank_lines) - 1);
    indents ^= (uint64_t)1 << (63 - __builtin_clzll(earlier));
  }
  return symbols | words | numbers | indents | firsts(is.white & ~trailing) |
         (blanks & ~(is.white >> 1));
}

/* A piece starts at `at`. Returns the later starts that the window's own bytes settle. */
ALWAYS_INLINE uint64_t window_starts(style rules, slice text, size_t at) {
  uint64_t head;
  if (at + WINDOW > text.length) return 0;
  memcpy(&head, text.bytes + at, sizeof head);
  if (rules.cased && head & 0x8080808080808080U) return 0;
  const __m256i_u *halves = (const __m256i_u *)(text.bytes + at);
  const window bytes = {_mm256_loadu_si256(halves), _mm256_loadu_si256(halves + 1)};
  window_classes is = {.letters = between(&bytes, 'a', 'z', 0x20),
                       .digits = between(&bytes, '0', '9', 0),
                       .spaces = equal_to(&bytes, ' ')};
  is.white = is.spaces | between(&bytes, '\t', '\r', 0);
  uint64_t foreign = top_bits(bytes.low, bytes.high), solid = ~is.white;
  if (foreign) {
    is.continuations = between(&bytes, 0x80, 0xBF, 0);
    solid &= add_foreign(rules, text, at, foreign, &is);
  }
  is.symbols = ~(is.letters | is.digits | is.white);
  if (!solid) return 0;
  uint64_t starts = 1 | (rules.gpt2 ? gpt2_starts(rules, is) : later_starts(rules, &bytes, is));

  uint64_t quotes = rules.suffixes ? is.letters << 1 : rules.cased ? 0 : starts;
  for (quotes &= equal_to(&bytes, '\''); quotes; quotes &= quotes - 1) {
    uint64_t quote = quotes & -quotes;
    size_t length = contraction_at(rules, text, at + __builtin_ctzll(quotes));
    if (!length) continue;
    uint64_t after = quote << length;
    starts = (starts & ~(after - (rules.suffixes ? quote : quote << 1))) | after;
    if (rules.suffixes) quotes &= ~after; /* A word takes only one. */
  }
  return starts & UINT64_MAX >> __builtin_clzll(solid) & ~(uint64_t)1;
}

/* For each choice of eight places, their numbers in order, a byte each. */
#define PLACE(m, n) ((((m) >> (n)) & 1ULL) * (n) << 8 * __builtin_popcount((m) % (1 << (n))))
#define PLACES(m)                                                                                  \
  (PLACE(m, 1) | PLACE(m, 2) | PLACE(m, 3) | PLACE(m, 4) | PLACE(m, 5) | PLACE(m, 6) | PLACE(m, 7))
#define PLACES_4(m) PLACES(m), PLACES((m) + 1), PLACES((m) + 2), PLACES((m) + 3)
#define PLACES_16(m) PLACES_4(m), PLACES_4((m) + 4), PLACES_4((m) + 8), PLACES_4((m) + 12)
#define PLACES_64(m) PLACES_16(m), PLACES_16((m) + 16), PLACES_16((m) + 32), PLACES_16((m) + 48)

/* Writes `at` plus the number of each bit that is set, with no branch. */
ALWAYS_INLINE void write_places(uint64_t bits, size_t at, uint32_t places[WINDOW]) {
  static const uint64_t lists[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128), PLACES_64(192)};
  __m256i first = _mm256_set1_epi32((int)at);
#pragma GCC unroll 8
  for (int i = 0; i < WINDOW / 8; i++, bits >>= 8) {
    __m256i list = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i_u *)&lists[bits & 255]));
    _mm256_storeu_si256((__m256i_u *)places, _mm256_add_epi32(first, list));
    places += __builtin_popcountll(bits & 255);
    first = _mm256_add_epi32(first, _mm256_set1_epi32(8));
    __asm__("" : "+x"(first)); /* Or GCC spreads each sum anew. */
  }
}
