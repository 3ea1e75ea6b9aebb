/* Runs of tokens that a text has had before. Scoring one twice would count one chance twice. */
#pragma once

#include "detect/progress.h"
#include "simd/backend.h"

typedef struct {
  const flipmark_token *ids;
  size_t count, width;
  bool are_pairs; /* Of a run's last id, only the bits of a token then count: a word's stem. */
  uint64_t salt;
  fm_progress *progress;
  const fm_backend *backend;
} fm_runs;

/* Looks at the run of `width` ids that ends with each position from width - 1 on. Lists in `firsts`
 * the positions whose run is new, and sets `earlier[position]` to the last one with the same run or
 * to FM_NEVER. `firsts` needs room for `count`, and `earlier` may be NULL. `table` is scratch: 12
 * bytes a token, and more for short texts. */
flipmark_status fm_find_repeats(const fm_runs *runs, fm_buffer *table, uint32_t *firsts,
                                size_t *first_count, uint32_t *earlier);
/* An empty set in `table`, with `spare` more entries after its links. */
flipmark_status fm_start_run_set(const fm_runs *runs, size_t slot_count, size_t spare,
                                 fm_buffer *table, fm_run_set *set);

/* How many of some rising positions lie below this one. */
static inline size_t fm_count_below(const uint32_t *positions, size_t count, size_t position) {
  size_t low = 0, high = count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (positions[middle] < position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}
