/* The first look at a text, for units/census.c. */
#pragma once

#include "simd/body_text.h"

_Static_assert(FM_TEXT_PIECE / sizeof(octets) <= UINT8_MAX, "a byte must hold a piece's count");

INLINE size_t sum_of_lanes(ints counts) {
  return (size_t)total(__builtin_convertvector(counts, floats));
}

INLINE size_t sum_of_octets(octets counts) {
  words pairs = ((words)counts & 0xFF00FF) + ((words)counts >> 8 & 0xFF00FF);
  return sum_of_lanes((ints)((pairs & 0xFFFF) + (pairs >> 16)));
}

static void count_bytes(const uint8_t *piece, size_t length, fm_byte_counts *counts) {
  octets letters = {0}, spaces = {0}, line_feeds = {0}, returns = {0}, gaps = {0}, high = {0};
  size_t at = 0;
  for (; at < length; at += sizeof(octets)) {
    octets own = (octets)load_words(piece + at), next = (octets)load_words(piece + at + 1);
    octets third = (octets)load_words(piece + at + 2);
    letters -= (octets)((own | 32) - 'a' < 26);
    spaces -= (octets)(own == ' ');
    line_feeds -= (octets)(own == '\n');
    returns -= (octets)(own == '\r');
    high -= (octets)(own > 0x7F);
    gaps -= (octets)((own > ' ') &
                     ((next == '\t') | ((next == ' ') & ((third == ' ') | (third == '\t')))));
  }
  counts->letters += sum_of_octets(letters);
  counts->spaces += sum_of_octets(spaces);
  counts->line_feeds += sum_of_octets(line_feeds);
  counts->returns += sum_of_octets(returns);
  counts->wide_gaps += sum_of_octets(gaps);
  counts->beyond_ascii += sum_of_octets(high) - (at - length);
}

INLINE ints is_misspelt(words first, words code) {
  words least =
      pick((ints)first > 0xDF, pick((ints)first > 0xEF, (words){0} + 0x10000, (words){0} + 0x800),
           first & 0x80);
  return ((ints)code < (ints)least) | ((ints)code > 0x10FFFF) | (code >> 11 == 0xD800 >> 11);
}

static size_t decode_beyond_ascii(const uint8_t *piece, size_t length, uint32_t *codes) {
  size_t count = 0;
  unsigned wrong = 0, owed = 0, after_high = 1; /* `owed`: the lanes that must go on a character. */
  for (size_t at = 0; at < length; at += LANES) {
    if (at % 64 == 0 && !(after_high | owed))
      while (is_ascii_block(piece + at) && piece[at + 64] < 0x80) at += 64;
    words first = load_bytes(piece + at), code = decode_lanes(piece + at);
    unsigned real = first_lanes(length - at), high = top_bits(first << 24);
    unsigned leads = lanes_where((ints)first > 0xBF), follows = high & ~leads;
    owed |=
        leads << 1 | lanes_where((ints)first > 0xDF) << 2 | lanes_where((ints)first > 0xEF) << 3;
    wrong |=
        ((owed & ALL_LANES) ^ (follows & real)) | (lanes_where(is_misspelt(first, code)) & leads);
    unsigned near = high | high << 1 | after_high | top_bits(load_bytes(piece + at + 1) << 24);
    count += store_chosen(codes + count, code, near & ~follows & ALL_LANES);
    owed >>= LANES;
    after_high = high >> (LANES - 1);
  }
  return wrong | owed ? FM_NOT_UTF8 : count;
}

INLINE ints alphabets_in(words traits) {
  ints sort = (ints)traits & FM_SORT_BITS;
  return (ints)pick(sort == FM_LATIN_TWIN, (words){0} + FM_LATIN,
                    (words)(sort & (sort <= FM_SYMBOL_TWIN)));
}

/* A text has few sorts, so a sweep for each is quicker than a histogram. */
static uint32_t count_traits(const uint32_t *codes, size_t count, fm_trait_counts *counts,
                             uint32_t *beyond) {
  uint32_t with_last[1 + FM_TEXT_PIECE + LANES], *traits = with_last + 1;
  with_last[0] = fm_traits_of(codes[-1]);
  _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) traits[i] = fm_traits_of(codes[i]);
  memset(traits + count, 0, sizeof(words));

  words sets = {0};
  ints borders = {0}, twins = {0};
  for (size_t i = 0; i < count; i += LANES) {
    words own = load_words(traits + i);
    ints left = alphabets_in(load_words(with_last + i)), right = alphabets_in(own);
    borders -= (left != right) & (left > 0) & (right > 0);
    own &= (words)((ints)load_words(codes + i) > 0x7F);
    memcpy(beyond + i, &own, sizeof own);
    twins += (ints)(own / FM_ASCII_TWIN);
    sets |= ((words){0} + 1) << (own & FM_SORT_BITS);
  }
  counts->borders += sum_of_lanes(borders);
  counts->ascii_twins += sum_of_lanes(twins);

  uint32_t present = 0;
  for (int i = 0; i < LANES; i++) present |= sets[i] & ~FM_SET(FM_PLAIN);
  for (uint32_t left = present; left; left &= left - 1) {
    uint32_t sort = (uint32_t)__builtin_ctz(left);
    ints out_of_use = {0}, in_use = {0};
    for (size_t i = 0; i < count; i += LANES) {
      words kind = load_words(beyond + i) & (FM_SORT_BITS | FM_IN_USE);
      out_of_use -= kind == sort;
      in_use -= kind == (sort | FM_IN_USE);
    }
    counts->sorts[sort] += sum_of_lanes(out_of_use);
    counts->sorts[sort | FM_IN_USE] += sum_of_lanes(in_use);
  }
  return present;
}
