/* How much of each pair's wait a response has used. Pairs come up again and again, so under a word
 * key each is a clock that goes on from where it stopped: what is left of it is again Exp(1). */
#pragma once

#include "sample/index.h"

/* A pair's wait is told as r = 1 - e^-wait, which is known to lie above `used`. */
typedef struct {
  uint32_t stem;
  double used; /* 1: the wait is known, so the pair is spent. */
} fm_clock;

/* The clocks of one context. Each change is a whole new copy, so rolling back only cuts lists. */
typedef struct {
  uint32_t position; /* Whose draw made this copy. */
  uint32_t count;
  size_t first;
  bool closed; /* Every pair of the context counts as spent. */
} fm_dial;

typedef struct {
  fm_index contexts; /* One item for each dial. */
  fm_buffer dials, clocks;
} fm_clocks;

/* NULL if the context has never raced. */
const fm_dial *fm_clocks_find(const fm_clocks *clocks, uint64_t context);
static inline fm_clock *fm_dial_clocks(const fm_clocks *clocks, const fm_dial *dial) {
  return (fm_clock *)clocks->clocks.data + dial->first;
}
/* Makes a copy of the context's dial with `added` more clocks at its end, for the caller to set. A
 * dial that would grow too long is closed, and then has none. */
flipmark_status fm_clocks_revise(fm_clocks *clocks, uint64_t context, size_t position, size_t added,
                                 fm_dial **dial);
flipmark_status fm_clocks_close(fm_clocks *clocks, uint64_t context, size_t position);
/* Forgets the draws from this position on. */
void fm_clocks_cut(fm_clocks *clocks, size_t position);
