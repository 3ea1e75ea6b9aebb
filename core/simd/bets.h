/* A bet that a seeded block starts at some position. Generator and detector judge it alike. */
#pragma once

#include "simd/row.h"
#include "stats/law.h"

enum { FM_BET_COUNT = 3 };

typedef struct {
  fm_tilt tilts[FM_BET_COUNT];
} fm_bets;

/* A compiler makes a branch of `?:` on doubles, and then cannot vectorize the loop. */
static inline double fm_either(bool first, double a, double b) {
  uint64_t mask = -(uint64_t)first;
  return fm_double_from_bits((fm_bits_of_double(a) & mask) | (fm_bits_of_double(b) & ~mask));
}

/* e^x from -700 to 700, within a relative 1e-13. Unlike exp, it can be vectorized. */
static inline double fm_exp(double x) {
  const double rounder = 0x1.8p52, octaves = x * 1.4426950408889634 + rounder;
  const double rest = x - (octaves - rounder) * 0.6931471805599453;
  double series = 1 / 39916800.0, term = series;
  _Pragma("GCC unroll 11") for (int power = 11; power > 0; power--) series =
      series * rest + (term *= power);
  return fm_double_from_bits(fm_bits_of_double(series) + (fm_bits_of_double(octaves) << 52));
}

/* What a stake of 1 on a block has become. Without the key its mean is 1. */
static inline double fm_block_evidence(const fm_bets *bets, double scored, double score) {
  double sum = 0;
  _Pragma("GCC unroll 3") for (int i = 0; i < FM_BET_COUNT; i++) {
    double ln_gain = bets->tilts[i].slope * score - bets->tilts[i].cost * scored;
    /* Understating a gain only raises p. */
    sum += fm_either(ln_gain > -8, fm_exp(fm_either(ln_gain < 500, ln_gain, 500)), 0);
  }
  return sum * (1.0 / FM_BET_COUNT);
}

/* A generator that sees either of these starts another block. One that is nearly all repeats is
 * dropped so that the time stays linear. */
static inline bool fm_block_is_dropped(double evidence, double length, double scored) {
  return (evidence < 0.0183 /* e^-4 */) | (length > 256 + 8 * scored);
}
static inline bool fm_block_is_proven(double evidence) { return evidence > 7.9e13; /* e^32 */ }

/* ---- A detector's open bets, one in each lane ---- */

/* A stake is taken out at this, to fit in a double. */
#define FM_MOST_EVIDENCE 1e200

enum { FM_TABLE_SEATS = 16 };

/* Positions are doubles too, so that one loop has one width. An empty seat has no stake. */
typedef struct {
  uint32_t secrets[8][FM_TABLE_SEATS];
  uint32_t starts[FM_TABLE_SEATS], seed_lengths[FM_TABLE_SEATS];
  double stakes[FM_TABLE_SEATS], scored[FM_TABLE_SEATS], scores[FM_TABLE_SEATS];
  double evidence[FM_TABLE_SEATS], best[FM_TABLE_SEATS];
  double best_at[FM_TABLE_SEATS];
  uint32_t closing; /* A bit for each bet that the last token ended. */
} fm_bet_table;

/* One token, as every open bet meets it. */
typedef struct {
  const flipmark_token *ids;
  uint32_t position;
  uint32_t least_start; /* It is a repeat to the blocks that started before this. */
  fm_bets bets;
} fm_bet_round;
