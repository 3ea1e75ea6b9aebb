/* The runs of ids that a text has had before, for detect/repeats.c. */
#pragma once

#include "simd/body_streams.h"
#include "simd/body_text.h"

/* The ids `back` places before some positions in a row, the last of which may be fewer than LANES.
 */
INLINE words ids_before(const fm_run_set *set, size_t first, size_t count, size_t back) {
  return load_list((const uint32_t *)set->ids + first - back, count);
}

INLINE words hash_runs(const fm_run_set *set, size_t first, size_t count, size_t width) {
  const uint32_t odd = 0x9E3779B1;
  words hash = ((ids_before(set, first, count, 0) & set->newest_bits) ^ (uint32_t)set->salt) * odd +
               (uint32_t)(set->salt >> 32);
  UNROLL for (size_t back = 1; back < width; back++)
    hash = (hash ^ hash >> 15 ^ ids_before(set, first, count, back)) * odd;
  return hash;
}

INLINE void place_runs_of(const fm_run_set *set, size_t first, size_t count, size_t width, uint32_t *restrict slots) {
  for (size_t i = 0; i < count; i += LANES) store_floats(slots + i, (floats)hash_runs(set, first + i, count - i, width));
  for (size_t i = 0; i < (count + LANES - 1) / LANES * LANES; i++) slots[i] = (uint32_t)((uint64_t)slots[i] * set->slot_count >> 32);
}

static void place_runs(const fm_run_set *set, size_t first, size_t count, uint32_t *slots) {
  place_runs_of(set, first, count, set->width, slots);
}

/* Lists the positions from `first` on whose entry is FM_NEVER, or else those whose entry is not. */
INLINE size_t list_positions(const uint32_t *entries, size_t first, size_t count, bool never, uint32_t *list) {
  size_t listed = 0;
  for (size_t i = 0; i < count; i += LANES) {
    unsigned chosen = lanes_where(load_words(entries + i) == FM_NEVER);
    listed += store_chosen(list + listed, lane_numbers() + (uint32_t)(first + i),
                           (never ? chosen : ~chosen) & first_lanes(count - i));
  }
  return listed;
}

/* Whether a run is new cannot be predicted, so it is never a branch. Each position is chained to
 * the last one in its slot, and all that have one there go down their chains in step. */
INLINE size_t add_runs_of(const fm_run_set *given, size_t first, size_t count, size_t width,
                          uint32_t *restrict earlier, uint32_t *restrict firsts) {
  const fm_run_set set = *given;
  uint32_t slots[FM_RUN_BATCH], lists[2][FM_RUN_BATCH + LANES];
  const bool is_large = set.slot_count > FM_CHEAP_SLOTS;
  place_runs_of(&set, first, count, width, slots);
  for (size_t i = 0; is_large && i < count; i++)
    __builtin_prefetch(set.slots + slots[i], 1);
  _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) {
    earlier[i] = set.slots[slots[i]];
    set.slots[slots[i]] = (uint32_t)(first + i);
  }
  memmove(set.links + first, earlier, count * sizeof *earlier);
  uint32_t *open = lists[0], *still_open = lists[1];
  for (size_t left = list_positions(earlier, 0, count, false, open), kept; left; left = kept) {
    for (size_t i = 0; is_large && i < left; i++) {
      __builtin_prefetch(set.links + earlier[open[i]]);
      __builtin_prefetch(set.ids + earlier[open[i]]);
    }
    kept = 0;
    for (size_t i = 0; i < left; i++) {
      uint32_t at = open[i], held = earlier[at], next = set.links[held];
      uint32_t same = -(uint32_t)fm_same_run(&set, held, first + at, width);
      earlier[at] = (held & same) | (next & ~same);
      still_open[kept] = at;
      kept += (next | same) != FM_NEVER;
    }
    uint32_t *done = open;
    open = still_open, still_open = done;
  }
  return list_positions(earlier, first, count, true, firsts);
}

static size_t add_runs(const fm_run_set *set, size_t first, size_t count, uint32_t *earlier, uint32_t *firsts) {
  enum { USUAL_CONTEXT = 4, USUAL_WORD_CONTEXT = 2 };
  switch (set->width) { /* A constant width unrolls. */
  case USUAL_WORD_CONTEXT + 1: return add_runs_of(set, first, count, USUAL_WORD_CONTEXT + 1, earlier, firsts);
  case USUAL_CONTEXT: return add_runs_of(set, first, count, USUAL_CONTEXT, earlier, firsts);
  case USUAL_CONTEXT + 1: return add_runs_of(set, first, count, USUAL_CONTEXT + 1, earlier, firsts);
  default: return add_runs_of(set, first, count, set->width, earlier, firsts);
  }
}
