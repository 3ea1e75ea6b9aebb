#include "gapped.h"

#include "pieces.h"

/* The end of up to `most` characters that have `bit` in `table`. */
ALWAYS_INLINE size_t take(slice text, size_t at, const uint8_t *table, uint8_t bit, size_t most) {
  for (character next; most && at < text.length; at += next.length, most--) {
    next = character_at(text, at);
    if (!(table[next.code] & bit)) break;
  }
  return at;
}

/* Where a number could start: at a digit, or beyond ASCII. */
ALWAYS_INLINE size_t past_plain_bytes(slice text, size_t at) {
  const uint64_t ones = 0x0101010101010101U;
  for (uint64_t word; at + sizeof word <= text.length; at += sizeof word) {
    memcpy(&word, text.bytes + at, sizeof word);
    uint64_t from_zero = word ^ ones * '0';
    if ((word | ((from_zero - ones * 10) & ~from_zero)) & ones << 7) break;
  }
  return at;
}

ALWAYS_INLINE size_t next_number(slice text, size_t at, const uint8_t *table, uint8_t bit) {
  while ((at = past_plain_bytes(text, at)) < text.length)
    for (size_t stop = lesser(at + 8, text.length); at < stop;) {
      character next = character_at(text, at);
      if (table[next.code] & bit) return at;
      at += next.length;
    }
  return at;
}

static size_t triple_end(slice text, size_t at) {
  size_t end = take(text, at, unicode_classes, CLASS_NUMBER, 3);
  return end > at ? end : next_number(text, at, unicode_classes, CLASS_NUMBER);
}

/* Digits that end a word go in threes from the right. Other digits lie in a gap. */
static size_t thousand_end(slice text, size_t at) {
  /* A piece that starts within a number follows a match, so the rest is in threes. */
  if (at && kind_at(text, at) & kind_at(text, character_before(text, at)) & KIND_DECIMAL)
    return take(text, at, unicode_kinds, KIND_DECIMAL, 3);
  for (size_t start = at, end;; start = end) {
    start = next_number(text, start, unicode_kinds, KIND_DECIMAL);
    if (start == text.length) return start;
    size_t digits = 0;
    for (end = start; end < text.length && kind_at(text, end) & KIND_DECIMAL; digits++)
      end += character_at(text, end).length;
    if (end < text.length && kind_at(text, end) & KIND_WORD) continue;
    return start > at ? start : take(text, at, unicode_kinds, KIND_DECIMAL, (digits + 2) % 3 + 1);
  }
}

ALWAYS_INLINE bool is_east(uint32_t code) {
  return (code >= 0x4E00 && code <= 0x9FA5) || (code >= 0x3040 && code <= 0x30FF);
}

static size_t east_end(slice text, size_t at) {
  character next = character_at(text, at);
  for (bool inside = is_east(next.code); (at += next.length) < text.length;) {
    for (uint64_t word; !inside && at + sizeof word < text.length; at += sizeof word) {
      memcpy(&word, text.bytes + at, sizeof word);
      if (word & 0x8080808080808080U) break;
    }
    next = character_at(text, at);
    if (is_east(next.code) != inside) break;
  }
  return at;
}

ALWAYS_INLINE bool is_ascii_letter(slice text, size_t at) {
  return at < text.length && (uint8_t)((text.bytes[at] | 0x20) - 'a') < 26;
}

/* `at` itself if no match starts there. */
ALWAYS_INLINE size_t deepseek_match_end(slice text, size_t at) {
  const uint8_t in_words = CLASS_LETTER | CLASS_MARK;
  character first = character_at(text, at);
  size_t second = at + first.length;
  uint8_t class = unicode_classes[first.code];
  if (class & in_words) return skip(text, second, in_words, true);
  if (!(unicode_kinds[first.code] & KIND_SIGN)) {
    uint32_t next = second < text.length ? character_at(text, second).code : 0;
    if (unicode_classes[next] & in_words && !is_line_end(text.bytes[at]))
      return skip(text, second, in_words, true);
    if (first.code != ' ' || !(unicode_kinds[next] & KIND_SIGN))
      return class & CLASS_SPACE ? spaces_end((style){0}, text, at) : at;
  } else if (first.code < 0x80 && is_ascii_letter(text, second)) {
    while (is_ascii_letter(text, second)) second++;
    return second;
  }
  size_t end = take(text, second, unicode_kinds, KIND_SIGN, SIZE_MAX);
  while (end < text.length && is_line_end(text.bytes[end])) end++;
  return end;
}

static size_t deepseek_end(slice text, size_t at) {
  size_t end = deepseek_match_end(text, at);
  if (end > at) return end;
  do at += character_at(text, at).length;
  while (at < text.length && deepseek_match_end(text, at) == at);
  return at;
}

ALWAYS_INLINE size_t split_by(size_t (*end_of)(slice, size_t), slice text, uint32_t *cuts) {
  size_t count = 0;
  for (size_t at = cuts[0]; count < WORD_BATCH && at < text.length; cuts[++count] = (uint32_t)at)
    at = end_of(text, at);
  return count;
}

size_t gapped_split(split_kind kind, slice text, uint32_t *cuts) {
  unicode_prepare_kinds();
  switch (kind) {
  case SPLIT_TRIPLES: return split_by(triple_end, text, cuts);
  case SPLIT_THOUSANDS: return split_by(thousand_end, text, cuts);
  case SPLIT_EAST: return split_by(east_end, text, cuts);
  default: return split_by(deepseek_end, text, cuts);
  }
}
