/* A stream in each lane. */
#pragma once

#define BLAKE3_WORD words
#define BLAKE3_ROTATE rotate
#define BLAKE3_SETTLE IN_REGISTER
#include "noise/blake3.h"

typedef struct {
  words key[8], message[16];
  unsigned length;
} streams;

typedef struct {
  words low, high;
} wide_words;

static void spread_stream(const fm_stream *stream, streams *lanes) {
  UNROLL for (int i = 0; i < 8; i++) lanes->key[i] = (words){0} + stream->secret.words[i];
  UNROLL for (int i = 0; i < 16; i++) lanes->message[i] = (words){0} + stream->message[i];
  lanes->length = stream->length;
}

/* One copy of each, since they are several kilobytes of code. */
__attribute__((noinline)) static void read_blocks(const streams *lanes, words blocks, words out[restrict 16]) {
  blake3_compress(lanes->key, lanes->message, lanes->length, 1, &blocks, out);
}

__attribute__((noinline)) static void read_two_long_blocks(const streams *lanes, const words blocks[2], words out[restrict 32]) {
  blake3_compress(lanes->key, lanes->message, lanes->length, 2, blocks, out);
}

/* A message with the usual context or less ends with ten zeros, which need no adding. */
enum { USUAL_LENGTH = 6 };

__attribute__((noinline)) static void read_two_usual_blocks(const streams *lanes, const words blocks[2], words out[restrict 32]) {
  words message[16] = {{0}};
  UNROLL for (int i = 0; i < USUAL_LENGTH; i++) message[i] = lanes->message[i];
  blake3_compress(lanes->key, message, lanes->length, 2, blocks, out);
}

INLINE void read_two_blocks(const streams *lanes, const words blocks[2], words out[restrict 32]) {
  (lanes->length <= USUAL_LENGTH ? read_two_usual_blocks : read_two_long_blocks)(lanes, blocks, out);
}

INLINE wide_words word_of_block(const words block[16], words index) {
  words left[8];
  UNROLL for (unsigned bit = 4; bit; bit /= 2) {
    const words *from = bit == 4 ? block : left;
    ints upper = (index & bit) != 0;
    UNROLL for (unsigned i = 0; i < 2 * bit; i++) left[i] = pick(upper, from[2 * bit + i], from[i]);
  }
  return (wide_words){left[0], left[1]};
}

INLINE wide_words read_words(const streams *lanes, words index) {
  words out[16];
  read_blocks(lanes, index >> 3, out);
  return word_of_block(out, index);
}

INLINE void read_two_words(const streams *lanes, words first, words second, wide_words found[2]) {
  words out[32];
  const words blocks[2] = {first >> 3, second >> 3};
  read_two_blocks(lanes, blocks, out);
  found[0] = word_of_block(out, first);
  found[1] = word_of_block(out + 16, second);
}

INLINE ints are_green(const streams *lanes, words tokens, uint32_t limit) {
  wide_words word = read_words(lanes, tokens / 8);
  return (ints)(pick((tokens & 4) != 0, word.high, word.low) >> (tokens % 4 * 8) & 0xFF) < (int)limit;
}

INLINE uint64_t word_in_lane(const wide_words *wide, size_t lane) {
  return wide->low[lane] | (uint64_t)wide->high[lane] << 32;
}

INLINE words lane_numbers(void) {
  static const uint32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load_words(numbers);
}

/* Past the end of a list, the lanes repeat its last entry. */
INLINE words load_list(const uint32_t *list, size_t count) {
  if (count >= LANES) return load_words(list);
  uint32_t padded[LANES];
  for (size_t lane = 0; lane < LANES; lane++) padded[lane] = list[MIN(lane, count - 1)];
  return load_words(padded);
}

INLINE void store_green(const words block[16], uint32_t limit, size_t count, uint64_t *masks) {
  typedef uint8_t bytes __attribute__((vector_size(4 * LANES)));
  words halves[2] = {{0}, {0}};
  UNROLL for (int i = 0; i < 16; i++) {
    /* The product gathers a bit from each byte into the top four. */
    const words four = ((words)((bytes)block[i] <= (uint8_t)(limit - 1)) & 0x01010101) * 0x10204080;
    halves[i / 8] = halves[i / 8] >> 4 | (four & 0xF0000000);
  }
  wide_words green = {halves[0], halves[1]};
  for (size_t lane = 0; lane < MIN(LANES, count); lane++) masks[lane] = word_in_lane(&green, lane);
}

static void paint(const fm_stream *stream, uint32_t limit, const uint32_t *blocks, size_t count,
                  uint64_t *masks) {
  streams lanes;
  spread_stream(stream, &lanes);
  for (size_t first = 0; first < count; first += 2 * LANES) {
    const size_t second = first + LANES;
    words out[32], lists[2] = {load_list(blocks + first, count - first)};
    if (second < count) {
      lists[1] = load_list(blocks + second, count - second);
      read_two_blocks(&lanes, lists, out);
      store_green(out + 16, limit, count - second, masks + second);
    } else {
      read_blocks(&lanes, lists[0], out);
    }
    store_green(out, limit, count - first, masks + first);
  }
}
