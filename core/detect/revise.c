#include "detect/revise.h"
#include "detect/costs.h"
#include "detect/overlap.h"

enum { LONG_TEXT = 1 << 13, RUNS_A_SLOT = 4, RUNS_A_CHANGE = 64 };

/* What a slot holds once a changed run falls in it, and what ends its chain. */
#define DOUBTED (FM_NEVER - 1)

typedef struct {
  const fm_runs *runs;
  fm_run_set set;
  size_t changed;
  uint32_t *inherited; /* The old firsts that lie in common stretches, at their new places. */
  size_t inherited_count;
} revision;

/* The runs of either form that end from `start` up to `end`. False if there are too many by now. */
static bool doubt(revision *work, const flipmark_token *ids, size_t start, size_t end) {
  fm_run_set set = work->set;
  set.ids = ids;
  start = MAX(start, set.width - 1);
  work->changed += end - MIN(start, end);
  if (work->changed * RUNS_A_CHANGE > work->runs->count) return false;
  for (; start < end; start += FM_RUN_BATCH) {
    uint32_t slots[FM_RUN_BATCH];
    size_t count = MIN(FM_RUN_BATCH, end - start);
    work->runs->backend->place_runs(&set, start, count, slots);
    for (size_t i = 0; i < count; i++) set.slots[slots[i]] = DOUBTED;
  }
  return true;
}

static bool inherit(revision *work, const fm_key_test *old) {
  const fm_runs *new = work->runs;
  fm_overlap both = {old->ids, new->ids, old->count, new->count, 0, 0, 0};
  size_t old_done = 0, new_done = 0;
  while (fm_overlap_next(&both)) {
    size_t context = MIN(new->width - 1, both.length);
    if (!doubt(work, old->ids, old_done, both.old_start + context) ||
        !doubt(work, new->ids, new_done, both.new_start + context))
      return false;
    old_done = both.old_start + both.length;
    new_done = both.new_start + both.length;
    const uint32_t *firsts = old->firsts.data, shift = (uint32_t)(new_done - old_done);
    size_t start = fm_count_below(firsts, old->distinct, both.old_start + context);
    size_t count = fm_count_below(firsts, old->distinct, old_done) - start;
    uint32_t *restrict to = work->inherited + work->inherited_count;
    for (size_t i = 0; i < count; i++) to[i] = firsts[start + i] + shift;
    work->inherited_count += count;
  }
  return doubt(work, old->ids, old_done, old->count) && doubt(work, new->ids, new_done, new->count);
}

/* Only new runs join a chain. */
static bool add_if_new(const fm_run_set *set, uint32_t *slot, uint32_t position) {
  for (uint32_t held = *slot; held != DOUBTED; held = set->links[held])
    if (fm_same_run(set, held, position, set->width)) return false;
  set->links[position] = *slot;
  *slot = position;
  return true;
}

/* Every occurrence of a run falls in one slot, so those in doubt are settled among themselves. */
static flipmark_status settle(const revision *work, uint32_t *firsts, size_t *first_count) {
  const fm_run_set set = work->set;
  const uint32_t *next = work->inherited, *end = next + work->inherited_count;
  uint32_t *to = firsts;
  for (size_t start = set.width - 1; start < work->runs->count; start += FM_RUN_BATCH) {
    uint32_t slots[FM_RUN_BATCH];
    size_t count = MIN(FM_RUN_BATCH, work->runs->count - start);
    work->runs->backend->place_runs(&set, start, count, slots);
    for (size_t i = 0; i < count; i++) {
      if (set.slots[slots[i]] == FM_NEVER) continue;
      uint32_t position = (uint32_t)(start + i);
      size_t most = next < end && *next < position ? MIN(end - next, position - *next) : 0;
      size_t before = fm_count_below(next, most, position);
      to = (uint32_t *)memcpy(to, next, before * sizeof *next) + before;
      next += before;
      next += next < end && *next == position;
      if (add_if_new(&set, set.slots + slots[i], position)) *to++ = position;
    }
    TRY(fm_progress_add(work->runs->progress, (double)count * FM_REPEAT_COST));
  }
  memcpy(to, next, (size_t)(end - next) * sizeof *next);
  *first_count = (size_t)(to - firsts + (end - next));
  return FLIPMARK_OK;
}

flipmark_status fm_revise_repeats(fm_key_test *test, const fm_runs *runs, bool *is_done) {
  *is_done = false;
  if (runs->count < LONG_TEXT) return FLIPMARK_OK;
  revision work = {.runs = runs};
  TRY(fm_start_run_set(runs, runs->count / RUNS_A_SLOT, runs->count, &test->sums, &work.set));
  work.inherited = work.set.links + runs->count;
  *is_done = inherit(&work, test->other_form);
  return *is_done ? settle(&work, test->firsts.data, &test->distinct) : FLIPMARK_OK;
}
