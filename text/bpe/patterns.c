#include "patterns.h"

#include "pieces.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* ---- 64 bytes of ASCII at a time, with a bit for each byte ---- */

enum { WINDOW = 64 };

#ifdef __SSE2__
typedef struct {
  __m128i parts[WINDOW / 16];
} window;

/* The bytes from `least` to `most`, once the bits of `fold` are set in them. */
ALWAYS_INLINE uint64_t between(const window *bytes, int least, int most, char fold) {
  uint64_t found = 0;
#pragma GCC unroll 4
  for (int i = 0; i < WINDOW / 16; i++) {
    __m128i part = _mm_or_si128(bytes->parts[i], _mm_set1_epi8(fold));
    __m128i hits = least == most
                       ? _mm_cmpeq_epi8(part, _mm_set1_epi8((char)least))
                       : _mm_cmpgt_epi8(_mm_add_epi8(part, _mm_set1_epi8((char)(127 - most))),
                                        _mm_set1_epi8((char)(126 - most + least)));
    found |= (uint64_t)_mm_movemask_epi8(hits) << 16 * i;
  }
  return found;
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
} window_classes;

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
  uint64_t words = firsts(is.letters) & ~((blanks | symbols) << 1);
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
  if (head & 0x8080808080808080U) return 0;
  window bytes;
  memcpy(&bytes, text.bytes + at, WINDOW);
  window_classes is = {.letters = between(&bytes, 'a', 'z', 0x20),
                       .digits = between(&bytes, '0', '9', 0),
                       .spaces = equal_to(&bytes, ' ')};
  is.white = is.spaces | between(&bytes, '\t', '\r', 0);
  is.symbols = ~(is.letters | is.digits | is.white);
  uint64_t foreign = ~between(&bytes, 0, 127, 0);
  uint64_t solid = ~is.white & (foreign - 1) & ~foreign;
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
#else
#define window_starts(rules, text, at) 0
#endif

ALWAYS_INLINE size_t split_with(style rules, slice text, uint32_t *cuts) {
  size_t count = 0;
  for (size_t at = cuts[0]; at < text.length && count + WINDOW <= WORD_BATCH;) {
    uint64_t starts = window_starts(rules, text, at);
    if (!starts) {
      cuts[++count] = (uint32_t)(at = piece_end(rules, text, at));
      continue;
    }
    size_t last = at + 63 - __builtin_clzll(starts);
    /* Writing a fixed number, some of them for nothing, saves a mispredicted branch. */
    for (size_t next = count + 1, total = count += __builtin_popcountll(starts); next <= total;) {
#pragma GCC unroll 16
      for (int i = 0; i < 16; i++, starts &= starts - 1)
        cuts[next++] = (uint32_t)at + __builtin_ctzll(starts | (uint64_t)1 << 63);
    }
    at = last;
  }
  return count;
}

CLONED size_t pattern_split(split_kind kind, slice text, uint32_t *cuts) {
  switch (kind) {
  case SPLIT_GPT2: return split_with((style){.gpt2 = true}, text, cuts);
  case SPLIT_DIGITS_GPT2:
    return split_with((style){.gpt2 = true, .digits_first = true}, text, cuts);
  case SPLIT_LLAMA3: return split_with((style){.digits = 3}, text, cuts);
  case SPLIT_QWEN2: return split_with((style){.digits = 1}, text, cuts);
  case SPLIT_QWEN35: return split_with((style){.marks = true, .digits = 1}, text, cuts);
  case SPLIT_TEKKEN: return split_with((style){.cased = true, .digits = 1}, text, cuts);
  case SPLIT_KIMI:
    unicode_prepare_kinds();
    return split_with((style){.cased = true, .suffixes = true, .han = true, .digits = 3}, text,
                      cuts);
  default: return split_with((style){.cased = true, .suffixes = true, .digits = 3}, text, cuts);
  }
}
