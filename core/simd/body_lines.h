/* A text's lines, for units/lines.c. Their lengths cannot be predicted, so a line is read as masks
 * with a bit for each byte, and not by loops that stop. */
#pragma once

#include "simd/body_text.h"

enum { LINE_STEP = 64 };

/* Line feeds stand in for what lies past the text. */
INLINE const char *step_at(const char *text, size_t at, size_t length, char padded[LINE_STEP]) {
  if (__builtin_expect(length - at >= LINE_STEP, 1)) return text + at;
  return memcpy(memset(padded, '\n', LINE_STEP), text + at, length - at);
}

typedef enum { LINE_FEEDS, TABS, SPACES, CODE_SIGNS, CONTINUATIONS } byte_class;

INLINE octets octets_of_class(octets own, byte_class class) {
  switch (class) {
  case LINE_FEEDS: return (octets)(own == '\n');
  case TABS: return (octets)(own == '\t');
  case SPACES: return (octets)(own == ' ');
  case CODE_SIGNS:
    return (octets)(((own | 1) == '=') | ((own | 32) == '{') | (own == '(') | (own == '_'));
  default: return own & ~(own + own);
  }
}

INLINE uint64_t bytes_of_class(const char *step, byte_class class) {
  uint64_t found = 0;
  UNROLL for (size_t at = 0; at < LINE_STEP; at += sizeof(octets))
    found |= top_bits_of_octets(octets_of_class((octets)load_words(step + at), class)) << at;
  return found;
}

/* LINE_STEP if there is none. */
INLINE uint32_t first_bit(uint64_t bits) { return bits ? (uint32_t)__builtin_ctzll(bits) : LINE_STEP; }
INLINE uint32_t bit_count(uint64_t bits) { return (uint32_t)__builtin_popcountll(bits); }

/* It may write up to LINE_STEP more than `room`. */
INLINE size_t find_line_ends(const char *text, size_t start, size_t length, size_t room, uint32_t *ends) {
  size_t count = 0;
  for (size_t at = start, empty_steps = 0; at <= length && count < room; at += LINE_STEP) {
    if (empty_steps > 1) { /* A paragraph, which libc crosses faster. */
      const char *end = memchr(text + at, '\n', length - at);
      at = end ? (size_t)(end - text) : length;
    }
    char padded[LINE_STEP];
    const char *step = step_at(text, at, length, padded);
    uint64_t found = bytes_of_class(step, LINE_FEEDS);
    empty_steps = (empty_steps + 1) * !found;
    uint32_t *next = ends + count;
    count += bit_count(found);
    do { /* Writing a fixed number, some of them for nothing, saves a mispredicted branch. */
      UNROLL for (int i = 0; i < 4; i++, found &= found - 1) *next++ = (uint32_t)at + first_bit(found | 1ULL << 63);
    } while (found);
    if (step == padded) count -= LINE_STEP - 1 - (length - at);
  }
  return MIN(count, room);
}

/* Adds the line's bytes from `at` on, a step at most. Returns the blanks among them. */
INLINE uint64_t scan_step(const char *step, uint32_t at, uint64_t blank_before, fm_line *line) {
  uint32_t left = line->end - at;
  uint64_t past = (uint64_t)(left < LINE_STEP) << left % LINE_STEP, inside = past - 1;
  uint64_t tabs = bytes_of_class(step, TABS), blanks = tabs | bytes_of_class(step, SPACES);
  uint64_t wide = tabs | (blanks & (blanks << 1 | blank_before));
  if (at == line->start) wide &= blanks + 1;
  line->wide_gap += first_bit(wide | past) & -(uint32_t)(line->wide_gap == at);
  line->signs += bit_count(inside & bytes_of_class(step, CODE_SIGNS));
  line->continuations += bit_count(inside & bytes_of_class(step, CONTINUATIONS));
  return blanks;
}

static size_t scan_lines(const char *text, size_t first, size_t length, size_t room, fm_line *lines) {
  uint32_t ends[FM_MOST_LINES + LINE_STEP], start = (uint32_t)first;
  size_t count = find_line_ends(text, start, length, room, ends);
  for (size_t i = 0; i < count; start = ends[i++] + 1) {
    char padded[LINE_STEP];
    fm_line line = {.start = start, .quote_end = start, .body_end = ends[i], .end = ends[i], .wide_gap = start};
    uint64_t blanks = scan_step(step_at(text, start, length, padded), start, 0, &line);
    line.body = start + first_bit(~blanks);
    const uint32_t last = MIN(line.end, start + FM_LINE_HEAD - 1);
    for (uint32_t at = start + LINE_STEP; at <= last; at += LINE_STEP)
      blanks = scan_step(step_at(text, at, length, padded), at, blanks >> (LINE_STEP - 1), &line);
    lines[i] = line;
  }
  return count;
}
