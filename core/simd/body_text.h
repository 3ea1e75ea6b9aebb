/* UTF-8 as vectors of code points. A back end may replace the four operations at the top. */
#pragma once

#ifndef HAS_TEXT_OPERATIONS
INLINE words load_bytes(const uint8_t *from) { return (words){from[0], from[1], from[2], from[3]}; }

/* A bit for each lane whose top bit is set. */
INLINE unsigned top_bits(words v) {
  v = v >> 31 << (words){0, 1, 2, 3};
  return v[0] | v[1] | v[2] | v[3];
}

INLINE uint64_t top_bits_of_octets(octets v) {
  long_words gathered = ((long_words)v & 0x8080808080808080U) * 0x0002040810204081U >> 56;
  return gathered[0] | gathered[1] << 8;
}

/* Stores the chosen lanes side by side, and may spoil the rest of a vector's room. */
INLINE size_t store_chosen(uint32_t *to, words v, unsigned chosen) {
  size_t count = 0;
  UNROLL for (int i = 0; i < LANES; i++) {
    to[count] = v[i];
    count += chosen >> i & 1;
  }
  return count;
}
#endif

#define ALL_LANES ((1U << LANES) - 1)

INLINE unsigned lanes_where(ints mask) { return top_bits((words)mask); }
INLINE unsigned first_lanes(size_t count) { return count < LANES ? (1U << count) - 1 : ALL_LANES; }

/* The top bit of each lane is that lane's bit, and the rest are clear. */
INLINE words bits_on_top(unsigned bits) {
  static const uint32_t shifts[] = {31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16};
  return ((words){0} + bits) << load_words(shifts) & 0x80000000U;
}

INLINE bool is_ascii_block(const uint8_t *bytes) {
  uint64_t eights[8], all = 0;
  memcpy(eights, bytes, sizeof eights);
  UNROLL for (int i = 0; i < 8; i++) all |= eights[i];
  return !(all & 0x8080808080808080U);
}

/* In each lane whose byte starts a character, its code point. */
INLINE words decode_lanes(const uint8_t *bytes) {
  words first = load_bytes(bytes), two = first << 6 ^ load_bytes(bytes + 1);
  words three = two << 6 ^ load_bytes(bytes + 2);
  words code = pick((ints)first > 0xDF, three ^ 0xE2080, pick((ints)first > 0x7F, two ^ 0x3080, first));
  ints is_long = (ints)first > 0xEF;
  if (!lanes_where(is_long)) return code;
  return pick(is_long, three << 6 ^ load_bytes(bytes + 3) ^ 0x3C82080, code);
}

INLINE unsigned starting_lanes(const uint8_t *bytes) {
  return lanes_where((load_bytes(bytes) & 0xC0) != 0x80);
}
