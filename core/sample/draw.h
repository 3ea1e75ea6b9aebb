/* One position's token, given its logits and its noise. Nothing here knows the response. */
#pragma once

#include "logits/cut.h"

typedef struct {
  fm_rule rule;
  fm_stream noise;
  const fm_stream *green; /* NULL: no bias. */
  uint32_t green_limit;
  float bias;
  uint32_t bits, place; /* Of FM_RULE_DIGITS. */
  bool wants_surprisal, wants_choice;
} fm_draw;

typedef struct {
  flipmark_token token;
  double surprisal; /* A lower bound, in bits. */
  bool had_choice;  /* Two or more tokens could have been drawn. */
} fm_drawn;

static inline bool fm_is_greedy(const flipmark_sampler_options *options) {
  return options->temperature == 0 || options->top_k == 1 || options->top_p == 0 ||
         options->min_p == 1;
}

/* `row` comes from fm_row_open, and may be painted here. */
flipmark_status fm_draw_token(fm_workspace *work, fm_row *row, const fm_draw *draw,
                              const flipmark_sampler_options *options, fm_drawn *drawn);

/* The Christ-Gunn-Zamir sampler, over the entries from `floor` up. Their ids fit in draw->bits. */
fm_entry fm_draw_digits(const fm_backend *backend, const fm_row *row, float floor,
                        const fm_draw *draw);
