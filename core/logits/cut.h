/* Truncation without a sort. Each cut keeps the values from some floor up. */
#pragma once

#include "logits/row.h"

typedef struct {
  const fm_backend *backend;
  const fm_row *row;
  double top_p;
  float top_k_floor; /* Top-p weighs what this leaves. */
  float floor;       /* Of top-k and min-p together. */
} fm_cut;

fm_cut fm_cut_of(const fm_backend *backend, const fm_row *row,
                 const flipmark_sampler_options *options);
/* Whether top-p keeps a value from cut->floor up. This is exact, and cheaper than its floor. */
bool fm_cut_keeps(const fm_cut *cut, float value);
/* The floor of all three cuts, where top-p is taken to be less by the share `margin`. */
float fm_cut_floor(const fm_cut *cut, double margin);
/* Whether two tokens are left. In doubt, no. */
bool fm_cut_leaves_a_choice(const fm_cut *cut);
