/* The format's draw, written to be read: it sorts, and it hashes every token. */
#pragma once

#include "logits/draw.h"

flipmark_token full_scan(const fm_entry *entries, size_t count, const fm_draw *draw,
                         const flipmark_sampler_options *options);

/* The exact distribution of one draw from these logits, by a race's rule and with no truncation. */
void exact_chances(bool permute_and_flip, const double *levels, size_t count, double *chances);
/* Of every run of `length` draws, numbered with the first draw as the highest digit. */
void exact_run_chances(bool permute_and_flip, float (*logit_at)(size_t step, size_t choice),
                       size_t length, size_t choices, double *chances);
