/* What the kernel that finds repeats exchanges with detect/repeats.c. */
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

/* Adds the runs that end at a batch of positions from `first` on. For each it writes the last
 * position with the same run, or FM_NEVER. It lists those that are new, and returns their number.
 */
typedef size_t fm_run_adder(const fm_run_set *set, size_t first, size_t count, uint32_t *earlier,
                            uint32_t *firsts);
