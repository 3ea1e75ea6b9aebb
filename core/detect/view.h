/* Scores, and where they lie among a text's tokens. */
#pragma once

#include "stats/windows.h"

typedef struct {
  fm_scores scores;
  const uint32_t *positions;
  size_t start, end; /* The tokens in view. */
  size_t context;
  double ln_price; /* Of looking here, among other views. */
} fm_view;

/* Joins to `spans` the stretches of tokens whose ln_p is at most `most_ln_p`, or else the
 * strongest. */
flipmark_status fm_view_add_spans(const fm_view *seen, double most_ln_p, fm_stretches *spans);
