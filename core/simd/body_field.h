/* The tokens that are still in a race. A score is a token's level plus a bonus from its wait. Cheap
 * upper bounds in float rule out nearly every token; the few that are left are scored in double, as
 * a full scan would score them, so the winner is the full scan's. */
#pragma once

#include "simd/body_rows.h"
#include "simd/body_text.h"

/* Covers rounding in the bounds, and their taking r = 1 - e^-wait to be the least wait itself. */
static const float SLACK = 0.005F;

enum { BATCH = 2 * LANES, A_WAY = 8 * LANES /* Groups whose words one compression gives. */ };

enum { BYTES_FETCHED_IN_A_HASH = 2048 };

typedef struct {
  const fm_race *race;
  streams noise;
  words *group_blocks; /* A dense row's groups' words, as the hash gives them. */
  float floor, peak, temperature, coldness, lazy_bias;

  double best;
  float bar;       /* `best`, less the slack. */
  fm_entry winner; /* Its token is -1 until there is one. */

  flipmark_token starters[FM_MOST_STARTERS]; /* Those of any head start, then -1. */

  /* Tokens that wait for their own words. */
  size_t queued;
  _Alignas(64) uint32_t tokens[BATCH];
  float values[BATCH];
  uint64_t group_words[BATCH]; /* In a list. */
} field;

INLINE floats uniform_floor(words high) {
  return __builtin_convertvector((ints)(high >> 8), floats) * 0x1p-24F;
}

/* An upper bound of -ln x: a float's bits are its logarithm, drawn as chords below the curve. For 0
 * it gives 88, which no bonus reaches. */
INLINE floats bonus_ceiling(floats x) {
  return __builtin_convertvector(0x3F800000 - (ints)x, floats) * (float)(M_LN2 * 0x1p-23);
}

/* An upper bound of each bonus in the groups that have these words. */
INLINE floats lifts_of(words high) {
  floats u = uniform_floor(high);
  return bonus_ceiling(u * (1.0F / FM_GROUP + u * (0.5F / FM_GROUP + u * (0.333F / FM_GROUP))));
}

INLINE uint64_t word_of_group(const field *all, size_t group) {
  const words *halves = all->group_blocks + group / A_WAY * 16 + group % 8 * 2;
  return halves[0][group % A_WAY / 8] | (uint64_t)halves[1][group % A_WAY / 8] << 32;
}

/* The greatest level that these values can have, once any bias is in them. */
INLINE floats level_ceiling(const field *all, floats values) {
  return (values + all->lazy_bias - all->peak) * all->coldness;
}

/* The least value that can reach the bar with a bonus of `lift`. */
INLINE float least_contender(const field *all, float lift) {
  float least = all->peak + all->temperature * (all->bar - lift);
  if (all->lazy_bias != 0) least -= all->lazy_bias + 0x1p-22F * (all->lazy_bias + fabsf(least));
  return MAX(least, all->floor);
}

INLINE void take_lead(field *all, fm_entry entry, double score) {
  all->best = score;
  all->bar = (float)(score - SLACK - 1e-6 * fabs(score));
  all->winner = entry;
}

INLINE bool ran_already(const field *all, flipmark_token token) {
  if (!all->race->start) return false;
  ints found = {0};
  UNROLL for (size_t i = 0; i < FM_MOST_STARTERS; i += LANES) found |= (ints)load_words(all->starters + i) == token;
  return lanes_where(found);
}

/* `lift` is an upper bound of its bonus. */
static void judge(field *all, fm_entry entry, float lift, uint64_t group_word, uint64_t own_word) {
  const fm_race *race = all->race;
  if (entry.token == all->winner.token || ran_already(all, entry.token)) return;
  if (race->green && fm_is_green(race->green, entry.token, race->green_limit))
    entry.value += all->lazy_bias;
  const double level = fm_row_level(race->row, entry.value);
  if (level + lift < all->bar) return;
  double wait = fm_wait(entry.token, group_word, own_word);
  double score = level - log(race->permute_and_flip ? -expm1(-wait) : wait);
  if (score < all->best || (score == all->best && entry.token > all->winner.token)) return;
  take_lead(all, entry, score);
}

/* Judges the queued tokens from `first` on that their own words leave a chance, the likeliest
 * first. The bound does not hold for a group's leader, which must have been judged already. */
INLINE void judge_hashed(field *all, size_t first, const words block[16]) {
  const words tokens = load_words(all->tokens + first);
  const floats lifts = bonus_ceiling(uniform_floor(word_of_block(block, tokens).high));
  floats bounds = level_ceiling(all, load_floats(all->values + first)) + lifts;
  bounds = or_nothing((ints)lane_numbers() < (int)(all->queued - first), bounds);
  while (at_least(bounds, spread(all->bar))) {
    const unsigned lane = (unsigned)__builtin_ctz(at_least(bounds, spread(greatest(bounds))));
    const uint32_t token = all->tokens[first + lane];
    const wide_words own = {block[token % 8 * 2], block[token % 8 * 2 + 1]};
    judge(all, (fm_entry){(flipmark_token)token, all->values[first + lane]}, lifts[lane],
          all->race->row->ids ? all->group_words[first + lane]
                              : word_of_group(all, token / FM_GROUP),
          word_in_lane(&own, lane));
    bounds = or_nothing(lane_numbers() != lane, bounds);
  }
}

static void judge_queued(field *all) {
  const words blocks[2] = {(load_words(all->tokens) + FM_OWN_WORDS) / 8,
                           (load_words(all->tokens + LANES) + FM_OWN_WORDS) / 8};
  words out[32];
  fm_row_fetch_ahead(all->race->row, BYTES_FETCHED_IN_A_HASH);
  if (all->queued > LANES) {
    read_two_blocks(&all->noise, blocks, out);
  } else {
    read_blocks(&all->noise, blocks[0], out);
  }
  judge_hashed(all, 0, out);
  if (all->queued > LANES) judge_hashed(all, LANES, out + 16);
  all->queued = 0;
}

/* The bar may have risen since the token was picked out. */
INLINE void enqueue(field *all, uint32_t token, float value, float lift) {
  all->tokens[all->queued] = token;
  all->values[all->queued] = value;
  all->queued += !ran_already(all, (flipmark_token)token) && value >= least_contender(all, lift);
  if (all->queued == BATCH) judge_queued(all);
}
