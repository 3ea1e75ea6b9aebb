/* The word splitter: from bytes to letters, and from letters to ids. Every lane works out the id of
 * a word that would start at its letter, so no branch depends on where words end. */
#pragma once

#include "simd/body_text.h"

typedef struct {
  uint32_t *end;
  unsigned after_break;
} letter_sink;

/* A break's bit is carried up through the lanes that vanish, to the next letter. */
INLINE void put_letters(letter_sink *sink, words letters, unsigned kept, unsigned breaks) {
  unsigned vanishing = ALL_LANES & ~(kept | breaks);
  unsigned after_break = (breaks << 1 | sink->after_break) + vanishing;
  sink->after_break = after_break >> LANES;
  sink->end += store_chosen(sink->end, letters | bits_on_top(after_break), kept);
}

INLINE void put_ascii(letter_sink *sink, const uint8_t *bytes) {
  words small = load_bytes(bytes) | 32;
  unsigned kept = lanes_where(small - 'a' < 26);
  put_letters(sink, small, kept, ALL_LANES ^ kept);
}

static uint32_t *put_slowly(uint32_t *end, unsigned *after_break, const uint32_t *codes,
                            size_t count) {
  for (size_t i = 0; i < count; i++) {
    int32_t fold = fm_fold_of(codes[i]);
    fm_fold_kind kind = fm_kind_of_fold(fold);
    const uint16_t *rest = fm_fold_sequences + (kind == FM_SEVERAL ? fold >> 2 : 0);
    uint32_t letter = kind == FM_SEVERAL      ? *rest++
                      : kind == FM_ONE_LETTER ? fm_letter_of_fold(fold, codes[i])
                      : kind == FM_ENDS_WORD  ? ' '
                                              : 0;
    for (; letter; letter = kind == FM_SEVERAL ? *rest++ : 0) {
      if (letter != ' ')
        *end++ = letter | *after_break * FM_AFTER_BREAK | FM_IS_UNSPACED(letter) * FM_UNSPACED;
      *after_break = letter == ' ';
    }
  }
  return end;
}

INLINE void put_codes(letter_sink *sink, const uint32_t *codes, const int32_t *folds,
                      size_t count) {
  ints fold = (ints)load_words(folds);
  unsigned real = first_lanes(count);
  unsigned odd = top_bits((words)fold << 31) & real, high = top_bits((words)fold << 30) & real;
  _Static_assert(FM_VANISHES == 1 && FM_ONE_LETTER == 2, "the kinds are told by their bits");
  if (odd & high) {
    unsigned after_break = sink->after_break;
    sink->end = put_slowly(sink->end, &after_break, codes, MIN(count, LANES));
    sink->after_break = after_break;
    return;
  }
  words letters = load_words(codes) + (words)(fold >> 2);
  if (lanes_where((ints)letters >= 0xE00) & high)
    letters |= (words)FM_IS_UNSPACED(letters) & FM_UNSPACED;
  put_letters(sink, letters, high, real & ~(odd | high));
}

INLINE void put_any(letter_sink *sink, const uint8_t *bytes, size_t length) {
  uint32_t codes[FM_TEXT_PIECE + LANES];
  int32_t folds[FM_TEXT_PIECE + LANES];
  size_t count = 0;
  for (size_t at = 0; at < length; at += LANES)
    count += store_chosen(codes + count, decode_lanes(bytes + at), starting_lanes(bytes + at));
  _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) folds[i] = fm_fold_of(codes[i]);
  memset(folds + count, 0, sizeof(words));
  for (size_t i = 0; i < count; i += LANES) put_codes(sink, codes + i, folds + i, count - i);
}

static size_t fold_letters(const uint8_t *bytes, size_t length, bool *after_break,
                           uint32_t *letters) {
  letter_sink sink = {letters, *after_break};
  for (size_t at = 0, end; at < length; at = end) {
    end = at + 64;
    if (is_ascii_block(bytes + at)) {
  UNROLL for (size_t i = 0; i < 64; i += LANES) put_ascii(&sink, bytes + at + i);
      continue;
    }
    while (end < length && !is_ascii_block(bytes + end)) end += 64;
    put_any(&sink, bytes + at, MIN(end, length) - at);
  }
  *after_break = sink.after_break;
  return (size_t)(sink.end - letters);
}

#define LETTER_FLAGS (FM_AFTER_BREAK | FM_UNSPACED)

INLINE words absorb_letters(words digest, words letters) {
  return (digest ^ letters) * FM_DIGEST_STEP;
}

INLINE words ids_of(words head, words stem) {
  return (head * FM_DIGEST_STIR & ~FM_STEM_BITS) | stem * FM_DIGEST_STIR >> 8;
}

/* A word goes on while its letters have no flag. */
INLINE words name_spaced(const uint32_t *letters) {
  words first = load_words(letters) & ~LETTER_FLAGS, second = load_words(letters + 1);
  ints takes_second = (ints)first < 0x800;
  ints takes_third = (((first | second) & ~LETTER_FLAGS) < 0x80) | ((first == FM_ALEF) & (second == FM_LAM));
  words digest = absorb_letters((words){0} + FM_DIGEST_START, first);
  words head = digest, stem = digest, flags = {0};
  UNROLL for (int i = 1; i < FM_HEAD_LETTERS; i++) {
    words next = load_words(letters + i);
    flags |= next;
    digest = absorb_letters(digest, next);
    head = pick((flags & LETTER_FLAGS) == 0, digest, head);
    if (i < FM_STEM_BYTES) stem = pick(i == 1 ? takes_second : takes_third, head, stem);
  }
  return ids_of(head, stem);
}

INLINE ints is_unspaced(words letters) { return (ints)(letters << 1) < 0; }

/* The head reaches back over unspaced letters. One above U+3000 cuts it to three. */
INLINE words name_unspaced(const uint32_t *letters) {
  ints reaches[FM_HEAD_LETTERS] = {~(ints){0}};
  UNROLL for (int back = 1; back < FM_HEAD_LETTERS; back++) {
    reaches[back] = reaches[back - 1] & is_unspaced(load_words(letters - back));
    if (back >= FM_SHORT_RUN)
      reaches[back] &= (ints)(load_words(letters - back + FM_SHORT_RUN) & ~LETTER_FLAGS) < 0x3000;
  }
  words head = (words){0} + FM_DIGEST_START, stem = head;
  UNROLL for (int back = FM_HEAD_LETTERS - 1; back >= 0; back--) {
    words letter = load_words(letters - back) & ~LETTER_FLAGS;
    head = pick(reaches[back], absorb_letters(head, letter), head);
    if (back < FM_SHORT_RUN) stem = pick(reaches[back], absorb_letters(stem, letter), stem);
  }
  return ids_of(head, stem);
}

static size_t name_words(const uint32_t *letters, size_t count, uint32_t *ids) {
  size_t named = 0;
  for (size_t i = 0; i < count; i += LANES) {
    words own = load_words(letters + i);
    unsigned unspaced = top_bits(own << 1);
    unsigned starts = top_bits(own | load_words(letters + i - 1) << 1) | unspaced;
    words each = unspaced == ALL_LANES ? own : name_spaced(letters + i);
    if (unspaced) each = pick(is_unspaced(own), name_unspaced(letters + i), each);
    named += store_chosen(ids + named, each, starts & first_lanes(count - i));
  }
  return named;
}
