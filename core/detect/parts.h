/* A key with no context scores each token once. A long text soon has had every common token, so a
 * marked passage late in it would hold nothing new. So it is also tested in overlapping parts, each
 * by itself. */
#pragma once

#include "detect/view.h"

typedef struct {
  fm_law law;
  size_t count;
  const uint32_t *earlier; /* The last position with the same token, or FM_NEVER. */
  const uint8_t *hits;     /* Each token's score. */
} fm_hit_list;

/* None for a short text. Between them, they get half of the p-value. */
size_t fm_part_count(size_t tokens);
double fm_parts_ln_p(const fm_hit_list *text);
/* `whole` is the text's own view. */
flipmark_status fm_parts_add_spans(const fm_hit_list *text, const fm_view *whole, double most_ln_p,
                                   fm_stretches *spans);
