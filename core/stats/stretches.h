/* Ranges of a text, each with a p-value. */
#pragma once

#include "base.h"

/* Half-open. */
typedef struct {
  size_t start, end;
  double ln_p;
} fm_stretch;

typedef struct {
  fm_buffer buffer;
  size_t count;
} fm_stretches;

static inline fm_stretch *fm_stretches_at(const fm_stretches *list, size_t index) {
  return (fm_stretch *)list->buffer.data + index;
}

flipmark_status fm_stretches_append(fm_stretches *list, fm_stretch stretch);
/* Keeps the list in order, and makes one of those that meet. It is quick near the list's end. */
flipmark_status fm_stretches_join(fm_stretches *list, fm_stretch stretch);
/* Makes one of those that are less than `gap` apart. */
void fm_stretches_bridge(fm_stretches *list, size_t gap);
