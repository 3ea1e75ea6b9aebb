/* A bet that a seeded block starts at some position. Generator and detector judge it alike. */
#pragma once

#include "noise/stream.h"
#include "stats/law.h"

#include <math.h>

enum { FM_BET_COUNT = 3 };

typedef struct {
  fm_tilt tilts[FM_BET_COUNT];
} fm_bets;

static inline double fm_tilt_gain(fm_tilt tilt, double scored, double score) {
  return tilt.slope * score - tilt.cost * scored;
}

/* It is at least a block's evidence, and at most ln 3 more. */
static inline double fm_greatest_gain(const fm_bets *bets, double scored, double score) {
  double greatest = -INFINITY;
  for (int i = 0; i < FM_BET_COUNT; i++)
    greatest = MAX(greatest, fm_tilt_gain(bets->tilts[i], scored, score));
  return greatest;
}

/* The logarithm of what a stake of 1 on a block has become. Without the key its mean is 1. */
static inline double fm_block_evidence(const fm_bets *bets, double scored, double score) {
  double greatest = fm_greatest_gain(bets, scored, score), sum = 0;
  for (int i = 0; i < FM_BET_COUNT; i++)
    sum += exp(fm_tilt_gain(bets->tilts[i], scored, score) - greatest);
  return greatest + log(sum / FM_BET_COUNT);
}

/* A generator that sees either of these starts another block. One that is nearly all repeats is
 * dropped so that the time stays linear. */
static inline bool fm_block_is_dropped(double evidence, double length, double scored) {
  return evidence < -4 || length > 256 + 8 * scored;
}
static inline bool fm_block_is_proven(double evidence) { return evidence > 32; }

/* ---- The sieve's seeds, one in each lane ---- */

enum { FM_SEED_BATCH = 32, FM_SEAT_SLACK = 48 };

/* By seed, word and position. */
typedef uint32_t fm_seed_keys[FM_SEED_COUNT][8][FM_SEED_BATCH];

/* The first eight columns are a sub-key, and the last two are floats. */
enum { FM_SEAT_START = 8, FM_SEAT_SEED, FM_SEAT_FLOOR, FM_SEAT_GAIN, FM_SEAT_COLUMNS };

/* In the order of their starts. Each column has FM_SEAT_SLACK spare entries at its end. */
typedef struct {
  uint32_t *columns[FM_SEAT_COLUMNS];
  size_t count;
  float passing_gain;
} fm_seats;

/* What 64 bytes of its stream add to a seed's gain. Indices count halves of words. */
typedef struct {
  fm_stream stream;               /* With no secret. */
  uint32_t block, blocks_a_place; /* A seed reads block - start * blocks_a_place. */
  struct {
    uint32_t index, flip; /* Flipping a word's bits turns u into 1 - u. */
    float slope;          /* Of the gain in -ln u. */
  } terms[8];
  size_t term_count;
  float cost;
  uint32_t leader_index, leader; /* A seed passes if that half ends with the token's last byte. */
  bool seeks_leader;
} fm_clue;
