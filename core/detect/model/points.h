/* What a position is worth, and the exact law of a text's total.
 *
 * A position has a token's wait, and `rest`: the least of its rivals' waits, each over its share of
 * their weight. Without the key these are independent Exp(1), whatever the weights. Both are cut
 * into bins, and each pair of bins has a whole number of points, so the total's law can be
 * convolved. */
#pragma once

#include "base.h"

enum {
  FM_ODDS = 49,
  FM_TRUSTS = 5,
  FM_CLASSES = FM_ODDS * FM_TRUSTS,
  FM_BINS = 32,
  FM_LEAST_POINTS = -14,
  FM_POINT_VALUES = 64
};

/* The positions at which the model gives the token about the same odds, and the same trust. */
typedef struct {
  int8_t points[FM_BINS][FM_BINS]; /* By the wait's bin, then the rest's. */
  double chances[FM_POINT_VALUES]; /* Of each number from FM_LEAST_POINTS up. */
  int least, most;                 /* The indices of `chances` that are not 0. */
} fm_class;

typedef struct {
  fm_class classes[FM_CLASSES];
} fm_points;

void fm_points_fill(fm_points *table);
/* `trust` is the chance that the key decided the token, which is this far into the text. */
size_t fm_class_of(double ln_odds, double trust, size_t position);
int fm_points_for(const fm_class *kind, double wait, double rest);
/* ln E[e^(tilt points)]. */
double fm_class_cumulant(const fm_class *kind, double tilt);

/* The law of one text's total. */
typedef struct {
  const fm_points *table;
  size_t counts[FM_CLASSES];
  bool convolved;
  fm_buffer tails; /* tails[i] bounds P(total >= first + i). */
  long first;
  size_t length;
  double lost; /* The chance of totals too far out to be kept. */
} fm_total_law;

/* ln P(the total >= `total`): exact down to about 1e-25 for up to 2,048 positions, and else
 * Chernoff's bound. */
flipmark_status fm_total_ln_tail(fm_total_law *law, long total, double *ln_p);
