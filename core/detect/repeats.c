#include "detect/repeats.h"
#include "detect/costs.h"

flipmark_status fm_start_run_set(const fm_runs *runs, size_t slot_count, size_t spare,
                                 fm_buffer *table, fm_run_set *set) {
  TRY(fm_buffer_reserve(table, (slot_count + runs->count + spare) * sizeof(uint32_t)));
  uint32_t *slots = memset(table->data, 0xFF, slot_count * sizeof(uint32_t));
  *set = (fm_run_set){.ids = runs->ids,
                      .width = runs->width,
                      .newest_bits = runs->are_pairs ? FLIPMARK_TOKEN_LIMIT - 1 : UINT32_MAX,
                      .salt = runs->salt,
                      .slot_count = (uint32_t)slot_count,
                      .slots = slots,
                      .links = slots + slot_count};
  return FLIPMARK_OK;
}

flipmark_status fm_find_repeats(const fm_runs *runs, fm_buffer *table, uint32_t *firsts,
                                size_t *first_count, uint32_t *earlier) {
  const size_t count = runs->count;
  *first_count = 0;
  if (count < runs->width) return FLIPMARK_OK;
  /* A table that fits the cache is kept nearly empty. */
  size_t slot_count = MIN(MAX(2 * count, MIN(8 * count, FM_CHEAP_SLOTS)), UINT32_MAX), found = 0;
  fm_run_set set;
  TRY(fm_start_run_set(runs, slot_count, 0, table, &set));
  for (size_t first = runs->width - 1; first < count; first += FM_RUN_BATCH) {
    size_t batch = MIN(FM_RUN_BATCH, count - first);
    uint32_t last[FM_RUN_BATCH + FM_RUN_SLACK], fresh[FM_RUN_BATCH + FM_RUN_SLACK];
    size_t fresh_count = runs->backend->add_runs(&set, first, batch, last, fresh);
    memcpy(firsts + found, fresh, fresh_count * sizeof *fresh);
    found += fresh_count;
    if (earlier) memcpy(earlier + first, last, batch * sizeof *last);
    TRY(fm_progress_add(runs->progress, (double)batch * FM_REPEAT_COST));
  }
  *first_count = found;
  return FLIPMARK_OK;
}
