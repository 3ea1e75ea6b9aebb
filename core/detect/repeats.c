#include "detect/repeats.h"
#include "detect/costs.h"

#include <string.h>

enum { BATCH = 256, CHEAP_SLOTS = 1 << 13, USUAL_CONTEXT = 4, USUAL_WORD_CONTEXT = 2 };

#define INLINE static inline __attribute__((always_inline))

/* Whether a run is new cannot be predicted, so it is never a branch. Each position is chained to
 * the last one in its slot, and only those with a neighbour there are looked at again. */
typedef struct {
  const flipmark_token *ids;
  uint64_t salt;
  uint64_t newest_bits; /* Those that count, of the last two ids. */
  size_t slot_count;
  uint32_t *slots, *links;
} run_set;

/* A run is read as its oldest id, then as pairs from the newest back. */
INLINE uint64_t oldest_id(const run_set *set, size_t position, size_t width) {
  return (uint32_t)set->ids[position + 1 - width];
}

INLINE uint64_t pair_at(const run_set *set, size_t position, size_t back) {
  uint64_t pair;
  memcpy(&pair, set->ids + position + 1 - back, sizeof pair);
  return back == 2 ? pair & set->newest_bits : pair;
}

INLINE size_t slot_of(const run_set *set, size_t position, size_t width) {
  const uint64_t odd = 0x9E3779B97F4A7C15ULL;
  uint64_t hash = (set->salt ^ oldest_id(set, position, width)) * odd;
  for (size_t back = 2; back <= width; back += 2)
    hash = (hash ^ hash >> 29 ^ pair_at(set, position, back)) * odd;
  return (hash >> 32) * set->slot_count >> 32;
}

INLINE bool same_run(const run_set *set, size_t a, size_t b, size_t width) {
  uint64_t differ = oldest_id(set, a, width) ^ oldest_id(set, b, width);
  for (size_t back = 2; back <= width; back += 2)
    differ |= pair_at(set, a, back) ^ pair_at(set, b, back);
  return !differ;
}

/* The last earlier position that holds the same run. It leaves the chain, which so stays short. */
INLINE uint32_t find_earlier(const run_set *set, uint32_t position, size_t width) {
  for (uint32_t *link = set->links + position;;) {
    uint32_t held = *link, next = set->links[held];
    uint32_t same = -(uint32_t)same_run(set, held, position, width);
    *link = (next & same) | (held & ~same);
    if ((next | same) == FM_NEVER) return held | ~same;
    link = set->links + held;
  }
}

INLINE void add_batch(const run_set *set, size_t first, size_t count, size_t width,
                      uint32_t earlier[BATCH]) {
  uint32_t slots[BATCH], crowded[BATCH] = {0};
  for (size_t i = 0; i < count; i++) {
    slots[i] = (uint32_t)slot_of(set, first + i, width);
    __builtin_prefetch(set->slots + slots[i], 1);
  }
  for (size_t i = 0; i < count; i++) {
    set->links[first + i] = set->slots[slots[i]];
    set->slots[slots[i]] = (uint32_t)(first + i);
  }
  size_t crowded_count = 0;
  for (size_t at = first; at < first + count; at++) {
    crowded[crowded_count] = (uint32_t)at;
    crowded_count += set->links[at] != FM_NEVER;
  }
  memset(earlier, 0xFF, count * sizeof *earlier);
  for (size_t i = 0; i < crowded_count; i++)
    earlier[crowded[i] - first] = find_earlier(set, crowded[i], width);
}

flipmark_status fm_find_repeats(const fm_runs *runs, fm_buffer *table, uint32_t *firsts,
                                size_t *first_count, uint32_t *earlier) {
  const size_t count = runs->count, width = runs->width;
  *first_count = 0;
  if (count < width) return FLIPMARK_OK;
  /* A table that fits the cache is kept nearly empty. */
  size_t slot_count = MAX(2 * count, MIN(8 * count, CHEAP_SLOTS)), found = 0;
  TRY(fm_buffer_reserve(table, (slot_count + count) * sizeof(uint32_t)));
  uint32_t *slots = memset(table->data, 0xFF, slot_count * sizeof(uint32_t));
  const uint32_t masks[2] = {UINT32_MAX, runs->are_pairs ? FLIPMARK_TOKEN_LIMIT - 1 : UINT32_MAX};
  uint64_t newest_bits;
  memcpy(&newest_bits, masks, sizeof masks);
  const run_set set = {runs->ids, runs->salt, newest_bits, slot_count, slots, slots + slot_count};
  for (size_t first = width - 1; first < count; first += BATCH) {
    size_t batch = MIN(BATCH, count - first);
    uint32_t last[BATCH];
    switch (width) { /* A constant width unrolls. */
    case USUAL_WORD_CONTEXT + 1: add_batch(&set, first, batch, USUAL_WORD_CONTEXT + 1, last); break;
    case USUAL_CONTEXT: add_batch(&set, first, batch, USUAL_CONTEXT, last); break;
    case USUAL_CONTEXT + 1: add_batch(&set, first, batch, USUAL_CONTEXT + 1, last); break;
    default: add_batch(&set, first, batch, width, last);
    }
    for (size_t i = 0; i < batch; i++) {
      firsts[found] = (uint32_t)(first + i);
      found += last[i] == FM_NEVER;
    }
    if (earlier) memcpy(earlier + first, last, batch * sizeof *last);
    TRY(fm_progress_add(runs->progress, (double)batch * FM_REPEAT_COST));
  }
  *first_count = found;
  return FLIPMARK_OK;
}
