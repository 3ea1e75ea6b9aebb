/* What the kernels that find repeats exchange with detect/. */
#pragma once

#include "base.h"

#define FM_NEVER UINT32_MAX

enum {
  FM_RUN_BATCH = 512,
  FM_RUN_SLACK = 16,       /* The entries past a batch's end that the kernel may spoil. */
  FM_CHEAP_SLOTS = 1 << 13 /* This many fit the nearest cache. */
};

typedef struct {
  const flipmark_token *ids;
  size_t width;
  uint32_t newest_bits; /* Those that count, of a run's last id. */
  uint64_t salt;
  uint32_t slot_count;
  uint32_t *slots; /* The last position whose run falls in each, or FM_NEVER. */
  uint32_t *links; /* For each position, what its slot held before. */
} fm_run_set;

static inline bool fm_same_run(const fm_run_set *set, size_t a, size_t b, size_t width) {
  const flipmark_token *left = set->ids + a, *right = set->ids + b;
  uint64_t differ = (uint32_t)(*left ^ *right) & set->newest_bits;
  if (width % 2 == 0) differ |= (uint32_t)(*(left + 1 - width) ^ *(right + 1 - width));
  for (size_t back = 2; back < width; back += 2) {
    uint64_t pairs[2];
    memcpy(pairs, left - back, sizeof *pairs);
    memcpy(pairs + 1, right - back, sizeof *pairs);
    differ |= pairs[0] ^ pairs[1];
  }
  return !differ;
}

/* Writes the slots of the runs that end at a batch of positions from `first` on. */
typedef void fm_run_placer(const fm_run_set *set, size_t first, size_t count, uint32_t *slots);

/* Adds those runs. For each it writes the last
 * position with the same run, or FM_NEVER. It lists those that are new, and returns their number.
 */
typedef size_t fm_run_adder(const fm_run_set *set, size_t first, size_t count, uint32_t *earlier,
                            uint32_t *firsts);
