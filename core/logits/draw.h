/* One position's token, given its logits and its noise. Nothing here knows the response. */
#pragma once

#include "logits/cut.h"

typedef struct {
  fm_entry winner;
  double least_mass; /* A lower bound of what the cut leaves, or 0 if none came by the way. */
} fm_pick;

typedef struct fm_draw fm_draw;
struct fm_draw {
  bool permute_and_flip; /* Or else softmax. */
  fm_stream noise;
  /* Picks the token in place of the race, if not NULL. */
  fm_pick (*pick)(const fm_cut *cut, const fm_draw *draw);
  void *picker; /* For `pick`, as the next line is. */
  uint32_t bits, place;
  float bias; /* What a green token gains. 0: there are none. */
  fm_stream green;
  uint32_t green_limit;
  bool wants_surprisal, wants_choice;
};

typedef struct {
  flipmark_token token;
  double surprisal; /* A lower bound, in bits. */
  bool had_choice;  /* Two or more tokens could have been drawn. */
} fm_drawn;

static inline bool fm_is_greedy(const flipmark_sampler_options *options) {
  return options->temperature == 0 || options->top_k == 1 || options->top_p == 0 ||
         options->min_p == 1;
}

/* `row` comes from fm_row_open, and may be narrowed and painted here. */
flipmark_status fm_draw_token(fm_workspace *work, fm_row *row, const fm_draw *draw,
                              const flipmark_sampler_options *options, fm_drawn *drawn);
/* `start` is NULL, or holds only tokens that the cut keeps. Its score comes back as the winner's.
 */
fm_entry fm_run_race(const fm_cut *cut, const fm_draw *draw, fm_head_start *start);
