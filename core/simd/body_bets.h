/* The seeds of a text, a sub-key in each lane. */
#pragma once

#include "simd/body_streams.h"
#include "simd/body_text.h"

typedef struct {
  words keys[2][8];
  const words *messages[2];
  words blocks[2];
} stream_pair;

__attribute__((noinline)) static void read_long_pair(const stream_pair *pair, unsigned length,
                                                     words out[restrict 32]) {
  blake3_compress_each((const words *[]){pair->keys[0], pair->keys[1]}, pair->messages, length, 2,
                       pair->blocks, out);
}

/* The two share their message. */
__attribute__((noinline)) static void read_usual_pair(const stream_pair *pair, unsigned length,
                                                      words out[restrict 32]) {
  words message[16] = {{0}};
  UNROLL for (int i = 0; i < USUAL_LENGTH; i++) message[i] = pair->messages[0][i];
  blake3_compress_each((const words *[]){pair->keys[0], pair->keys[1]}, (const words *[]){message, message}, length, 2, pair->blocks, out);
}

static void seed_keys(const fm_secret *secret, const flipmark_token *ids, size_t count, size_t first, fm_seed_keys keys) {
  for (size_t lane = 0; lane < FM_SEED_BATCH; lane += 2 * LANES) {
    const size_t end = first + lane;
    words messages[2][16] = {{(words){0} + FM_SEED}, {(words){0} + FM_SEED}}, out[32];
    stream_pair pair = {.messages = {messages[0], messages[1]}};
    UNROLL for (int i = 0; i < 16; i++) pair.keys[i / 8][i % 8] = (words){0} + secret->words[i % 8];
    for (size_t seed = 0, taken = 0; seed < FM_SEED_COUNT && fm_seed_lengths[seed] < end + 2 * LANES; seed++) {
      while (taken < fm_seed_lengths[seed]) {
        taken += FM_SEED_RUN;
        flipmark_token padded[FM_SEED_RUN + 2 * LANES];
        const bool fits = taken <= end && end - taken + COUNT_OF(padded) <= count;
        for (size_t i = 0; !fits && i < COUNT_OF(padded); i++) /* Before the text, the index wraps. */
          padded[i] = end - taken + i < count ? ids[end - taken + i] : 0;
        const flipmark_token *run = fits ? ids + end - taken : padded;
        UNROLL for (int i = 0; i < 16; i++) messages[i / 8][1 + i % 8] = load_words(run + i / 8 * LANES + i % 8);
        read_long_pair(&pair, 1 + FM_SEED_RUN, out);
        UNROLL for (int i = 0; i < 16; i++) pair.keys[i / 8][i % 8] = out[i / 8 * 16 + i % 8];
      }
      UNROLL for (int i = 0; i < 16; i++) store_floats(keys[seed][i % 8] + lane + i / 8 * LANES, (floats)pair.keys[i / 8][i % 8]);
    }
  }
}

/* -ln u, within 0.04 and right on average: a float's bits are nearly its logarithm. */
INLINE floats rough_score(words high) {
  const float bits_of_one = (127 + 31 - 0.0573F) * 0x1p23F;
  ints bits = (ints) __builtin_convertvector((ints)(high >> 1 | 1), floats);
  return (bits_of_one - __builtin_convertvector(bits, floats)) * (float)(M_LN2 * 0x1p-23);
}

INLINE floats gain_from(const fm_clue *clue, const words block[16]) {
  floats gain = spread(-clue->cost);
  for (size_t i = 0; i < clue->term_count; i++)
    gain += clue->terms[i].slope * rough_score(block[clue->terms[i].index] ^ clue->terms[i].flip);
  if (clue->seeks_leader) gain += only_where((block[clue->leader_index] ^ clue->leader) % FM_GROUP == 0, spread(FLT_MAX));
  return gain;
}

static size_t sift(const fm_clue *clue, fm_seats *seats, size_t from, uint16_t *risen) {
  const fm_seats all = *seats;
  streams lanes;
  spread_stream(&clue->stream, &lanes);
  stream_pair pair;
  pair.messages[0] = pair.messages[1] = lanes.message;
  size_t kept = from, rises = 0;
  for (size_t at = from; at < all.count; at += 2 * LANES) {
    UNROLL for (int i = 0; i < 16; i++) pair.keys[i / 8][i % 8] = load_words(all.columns[i % 8] + at + i / 8 * LANES);
    UNROLL for (int way = 0; way < 2; way++) pair.blocks[way] = clue->block - load_words(all.columns[FM_SEAT_START] + at + way * LANES) * clue->blocks_a_place;
    words out[32];
    (lanes.length <= USUAL_LENGTH ? read_usual_pair : read_long_pair)(&pair, lanes.length, out);

    for (size_t way = 0, first = at; way < 2 && first < all.count; way++, first += LANES) {
      floats gains = load_floats(all.columns[FM_SEAT_GAIN] + first) + gain_from(clue, out + 16 * way);
      unsigned staying = at_least(gains, load_floats(all.columns[FM_SEAT_FLOOR] + first)) & ((1U << MIN(LANES, all.count - first)) - 1);
      for (unsigned rising = at_least(gains, spread(all.passing_gain)) & staying; rising; rising &= rising - 1)
        risen[rises++] = (uint16_t)(kept + (size_t)__builtin_popcount(staying & ~rising & (rising - 1)));
      UNROLL for (int i = 0; i < FM_SEAT_GAIN; i++) store_chosen(all.columns[i] + kept, load_words(all.columns[i] + first), staying);
      kept += store_chosen(all.columns[FM_SEAT_GAIN] + kept, (words)gains, staying);
    }
  }
  seats->count = kept;
  return rises;
}
