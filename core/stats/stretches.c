#include "stats/stretches.h"

#include <string.h>

flipmark_status fm_stretches_append(fm_stretches *list, fm_stretch stretch) {
  TRY(fm_buffer_grow(&list->buffer, (list->count + 1) * sizeof stretch));
  *fm_stretches_at(list, list->count++) = stretch;
  return FLIPMARK_OK;
}

flipmark_status fm_stretches_join(fm_stretches *list, fm_stretch stretch) {
  TRY(fm_buffer_grow(&list->buffer, (list->count + 1) * sizeof stretch));
  fm_stretch *all = list->buffer.data;
  size_t after = list->count;
  while (after && all[after - 1].start > stretch.end) after--;
  size_t first = after;
  for (; first && all[first - 1].end >= stretch.start; first--) {
    const fm_stretch *met = &all[first - 1];
    stretch = (fm_stretch){MIN(met->start, stretch.start), MAX(met->end, stretch.end),
                           MIN(met->ln_p, stretch.ln_p)};
  }
  memmove(all + first + 1, all + after, (list->count - after) * sizeof stretch);
  all[first] = stretch;
  list->count += first + 1 - after;
  return FLIPMARK_OK;
}

void fm_stretches_bridge(fm_stretches *list, size_t gap) {
  fm_stretch *all = list->buffer.data;
  size_t kept = 0;
  for (size_t i = 0; i < list->count; i++) {
    if (kept && all[i].start < all[kept - 1].end + gap) {
      all[kept - 1] =
          (fm_stretch){all[kept - 1].start, all[i].end, MIN(all[kept - 1].ln_p, all[i].ln_p)};
    } else {
      all[kept++] = all[i];
    }
  }
  list->count = kept;
}
