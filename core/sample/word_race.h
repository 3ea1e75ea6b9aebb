/* The race under a word key. The likeliest candidate of each pair runs on that pair's clock, and
 * all others on fresh noise. Who runs on which depends on the logits and the text, never on the
 * noise, so the draw is exactly softmax or Permute-and-Flip.
 *
 * In a flat row the likeliest few hold little of the mass. There a pool of tokens is drawn fresh,
 * each by the rule, and the clocks pick one of them evenly. */
#pragma once

#include "sample/clocks.h"
#include "sample/sender.h"

typedef struct {
  fm_pair pair;
  uint32_t clock; /* Its place on its context's dial, if it has raced before. */
  float value;    /* -inf while it is masked. */
  double bonus;   /* -ln r, of what is left of its wait. */
  double used, now_used;
} fm_runner;

/* One position's runners, which stay the same however often the engine asks. */
typedef struct {
  fm_units units;
  const fm_transcript *transcript;
  const fm_clocks *clocks;
  uint32_t variant;
  const fm_sending *sending; /* NULL, or the carrier whose noise stands in for the key's. */

  bool entered;
  uint32_t pool_winner; /* From 1. 0 if there was no pool. */
  size_t count;
  uint64_t contexts[2];
  flipmark_token tokens[FM_MOST_CANDIDATES]; /* In a pool, their places in it. */
  fm_runner runners[FM_MOST_CANDIDATES];
} fm_word_race;

/* The draw's `picker` is an fm_word_race with its first five fields set. */
fm_entry fm_word_race_pick(const fm_cut *cut, const fm_draw *draw);
/* Moves each clock on to the latest end of a race that it ran in. */
flipmark_status fm_word_race_record(const fm_word_race *race, fm_clocks *clocks, size_t position);
/* For a position that was drawn out of our sight: any clock of its contexts may have run. */
flipmark_status fm_word_race_presume(const fm_units *units, fm_clocks *clocks, size_t position);
