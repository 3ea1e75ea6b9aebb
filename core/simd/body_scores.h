/* A text's scores, with a position in each lane. The loops over lanes in double have no branch, and
 * are left to the compiler to vectorize. */
#pragma once

#include "simd/body_streams.h"

/* The same as fm_uniform, without a conversion that AVX2 lacks. */
INLINE double uniform_of(uint32_t low, uint32_t high) {
  return fm_double_from_bits(0x3FFULL << 52 | (uint64_t)high << 20 | low >> 12) - (1 - 0x1p-53);
}

/* ln x for a positive, normal x, within a relative 1e-13. */
INLINE double logarithm(double x) {
  const uint64_t root_half = 0x3FE6A09E667F3BCDULL, one = 0x3FFULL << 52;
  uint64_t bits = fm_bits_of_double(x);
  uint64_t exponent = (bits + (one - root_half)) >> 52;
  double near_one = fm_double_from_bits(bits - (exponent << 52) + one);
  double octaves = fm_double_from_bits(0x433ULL << 52 | exponent) - (0x1p52 + 1023);
  double ratio = (near_one - 1) / (near_one + 1), square = ratio * ratio, series = 2.0 / 15;
  UNROLL for (int odd = 13; odd > 0; odd -= 2) series = series * square + 2.0 / odd;
  return octaves * M_LN2 + ratio * series;
}

/* 1 - e^-wait for a group's least wait, which is under 0.15. */
INLINE double chance_within(double wait) {
  double series = 1;
  UNROLL for (int term = 8; term > 1; term--) series = 1 - wait * (1.0 / term) * series;
  return wait * series;
}

/* The token `back` places before each position. */
INLINE words load_tokens(const flipmark_token *ids, words positions, uint32_t back) {
  if (positions[LANES - 1] - positions[0] == LANES - 1 && positions[LANES - 1] != positions[LANES - 2])
    return load_words(ids + positions[0] - back);
  words tokens = {0};
  UNROLL for (int lane = 0; lane < LANES; lane++) tokens[lane] = (uint32_t)ids[positions[lane] - back];
  return tokens;
}

static void start_streams(const fm_scoring *how, fm_purpose purpose, streams *lanes) {
  fm_stream stream = fm_stream_at(how->secret, purpose, how->variant, NULL, 0);
  stream.length += how->context;
  spread_stream(&stream, lanes);
}

/* Puts the positions' contexts in the messages, and returns their tokens. The positions rise. Most
 * skip only a few repeats, so the tokens are picked from two vectors, which may overlap. */
static words load_pairs(const fm_scoring *how, const flipmark_token *ids, const uint32_t *positions,
                        size_t count, streams *lanes) {
  const words at = load_list(positions, count);
  const uint32_t context = how->context, first = *positions;
  const uint32_t skipped = positions[MIN(count, LANES) - 1] - first - (LANES - 1);
  words *message = lanes->message + 2;
  if (skipped > LANES) {
    for (uint32_t i = 0; i < context; i++) message[i] = load_tokens(ids, at, context - i);
    return load_tokens(ids, at, 0) % FLIPMARK_TOKEN_LIMIT; /* Of a word's id, its stem. */
  }
  words numbers = at - first;
  numbers += (words)((ints)numbers >= LANES) & (LANES - skipped);
  const flipmark_token *from = ids + first - context;
  for (uint32_t i = 0; i < context; i++, from++)
    message[i] = lanes_numbered(load_words(from), load_words(from + skipped), numbers);
  return lanes_numbered(load_words(from), load_words(from + skipped), numbers) % FLIPMARK_TOKEN_LIMIT;
}

INLINE void store_scores(double *to, const double from[LANES], size_t count) {
  if (count >= LANES) {
    memcpy(to, from, LANES * sizeof *to);
  } else {
    memcpy(to, from, count * sizeof *to);
  }
}

/* A score is a long chain of dependent steps. Taking each step for a run of positions, in a short
 * loop of its own, lets the processor overlap the chains. */
enum { RUN = 128 };

typedef struct {
  uint32_t group_low[RUN], group_high[RUN], own_low[RUN], own_high[RUN];
  float follows[RUN];
} race_words;

static void score_words(const race_words *run, size_t count, double *restrict scores) {
  count = (count + LANES - 1) / LANES * LANES;
  for (size_t i = 0; i < count; i++)
    scores[i] = -logarithm(1 - uniform_of(run->group_low[i], run->group_high[i])) / FM_GROUP;
  for (size_t i = 0; i < count; i++) {
    double least = chance_within(scores[i]);
    double later = run->follows[i] * uniform_of(run->own_low[i], run->own_high[i]);
    scores[i] = least + later * (1 - least);
  }
  for (size_t i = 0; i < count; i++) scores[i] = -logarithm(scores[i]);
}

INLINE void store_race_words(const wide_words both[2], words tokens, race_words *run, size_t at) {
  store_floats(run->group_low + at, (floats)both[0].low);
  store_floats(run->group_high + at, (floats)both[0].high);
  store_floats(run->own_low + at, (floats)both[1].low);
  store_floats(run->own_high + at, (floats)both[1].high);
  store_floats(run->follows + at, only_where((both[0].low ^ tokens) % FM_GROUP != 0, spread(1)));
}

INLINE void read_race_words(const streams *lanes, words tokens, race_words *run, size_t at) {
  wide_words both[2];
  read_two_words(lanes, tokens / FM_GROUP, tokens + FM_OWN_WORDS, both);
  store_race_words(both, tokens, run, at);
}

static void score_race(const fm_scoring *how, const flipmark_token *ids, const uint32_t *positions,
                       size_t count, double *scores) {
  streams lanes;
  start_streams(how, FM_RACE, &lanes);
  for (size_t first = 0; first < count; first += RUN) {
    size_t length = MIN(RUN, count - first);
    race_words run;
    for (size_t at = 0; at < length; at += LANES) {
      words tokens = load_pairs(how, ids, positions + first + at, length - at, &lanes);
      read_race_words(&lanes, tokens, &run, at);
    }
    double last[RUN];
    score_words(&run, length, length == RUN ? scores + first : last);
    if (length < RUN) memcpy(scores + first, last, length * sizeof *last);
  }
}

static void score_green(const fm_scoring *how, const flipmark_token *ids, const uint32_t *positions,
                        size_t count, double *scores) {
  streams lanes;
  start_streams(how, FM_GREEN, &lanes);
  for (size_t first = 0; first < count; first += LANES) {
    words tokens = load_pairs(how, ids, positions + first, count - first, &lanes);
    float hits[LANES];
    store_floats(hits, only_where(are_green(&lanes, tokens, how->green_limit), spread(1)));
    double found[LANES];
    for (int lane = 0; lane < LANES; lane++) found[lane] = hits[lane];
    store_scores(scores + first, found, count - first);
  }
}

/* The uniforms of the even lanes and of the odd ones, which need no shuffle to be made. */
INLINE void multiply_by_uniforms(words low, words high, doubles products[2]) {
  long_words lower = (long_words)(high << 20 | low >> 12), upper = (long_words)(high >> 12 | 0x3FF00000);
  products[0] *= (doubles)((lower & UINT32_MAX) | upper << 32) - (1 - 0x1p-53);
  products[1] *= (doubles)(lower >> 32 | (upper & ~(uint64_t)UINT32_MAX)) - (1 - 0x1p-53);
}

/* `places` are the tokens' numbers in their blocks. */
static void score_digit_lanes(const fm_scoring *how, const streams *lanes, words places, words tokens,
                              double scores[restrict LANES]) {
  doubles products[2] = {(doubles){0} + 1, (doubles){0} + 1};
  for (uint32_t done = 0; done < how->bits; done += 16) {
    const words first = places * (FM_WORDS_A_PLACE / 8) + done / 8;
    words out[32];
    if (how->bits - done > 8) {
      read_two_blocks(lanes, (const words[]){first, first + 1}, out);
    } else {
      read_blocks(lanes, first, out);
    }
    for (uint32_t i = 0; i < MIN(16, how->bits - done); i++) {
      /* Flipping a word's bits turns u into 1 - u. */
      words flip = (tokens >> (how->bits - 1 - done - i) & 1) - 1;
      multiply_by_uniforms(out[2 * i] ^ flip, out[2 * i + 1] ^ flip, products);
    }
  }
  double product[LANES];
  for (int lane = 0; lane < LANES; lane++) product[lane] = products[lane % 2][lane / 2];
  /* The floor, which chance never reaches, keeps the product a normal number. */
  for (int lane = 0; lane < LANES; lane++) scores[lane] = -logarithm(product[lane] + DBL_MIN);
}

static void score_digits(const fm_scoring *how, const flipmark_token *ids, const uint32_t *positions,
                         size_t count, double *scores) {
  streams lanes;
  start_streams(how, FM_DIGITS, &lanes);
  for (size_t first = 0; first < count; first += LANES) {
    words at = load_list(positions + first, count - first);
    double found[LANES];
    score_digit_lanes(how, &lanes, at - how->block_start, load_tokens(ids, at, 0), found);
    store_scores(scores + first, found, count - first);
  }
}
