#include "sample/clocks.h"

/* This bounds what a loop can cost in time and memory at each token. */
enum { LONGEST_DIAL = 384 };

static fm_dial *dial_at(const fm_clocks *clocks, size_t item) {
  return (fm_dial *)clocks->dials.data + item;
}

const fm_dial *fm_clocks_find(const fm_clocks *clocks, uint64_t context) {
  size_t item = fm_index_find(&clocks->contexts, context);
  return item == FM_ABSENT ? NULL : dial_at(clocks, item);
}

flipmark_status fm_clocks_revise(fm_clocks *clocks, uint64_t context, size_t position, size_t added,
                                 fm_dial **dial) {
  size_t items = clocks->contexts.count;
  TRY(fm_buffer_grow(&clocks->dials, (items + 1) * sizeof(fm_dial)));
  size_t found = fm_index_find(&clocks->contexts, context);
  const fm_dial old = found == FM_ABSENT ? (fm_dial){0} : *dial_at(clocks, found);
  fm_dial made = {
      .position = (uint32_t)position,
      .first = items ? dial_at(clocks, items - 1)->first + dial_at(clocks, items - 1)->count : 0,
      .closed = old.closed || old.count + added > LONGEST_DIAL};
  made.count = made.closed ? 0 : old.count + (uint32_t)added;
  TRY(fm_buffer_grow(&clocks->clocks, (made.first + made.count) * sizeof(fm_clock)));
  TRY(fm_index_push(&clocks->contexts, context));
  if (!made.closed)
    memcpy(fm_dial_clocks(clocks, &made), fm_dial_clocks(clocks, &old),
           old.count * sizeof(fm_clock));
  *dial = dial_at(clocks, items);
  **dial = made;
  return FLIPMARK_OK;
}

flipmark_status fm_clocks_close(fm_clocks *clocks, uint64_t context, size_t position) {
  fm_dial *dial;
  return fm_clocks_revise(clocks, context, position, LONGEST_DIAL + 1, &dial);
}

void fm_clocks_cut(fm_clocks *clocks, size_t position) {
  size_t items = clocks->contexts.count;
  while (items && dial_at(clocks, items - 1)->position >= position) items--;
  fm_index_cut(&clocks->contexts, items);
}
