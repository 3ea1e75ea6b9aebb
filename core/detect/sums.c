#include "detect/sums.h"
#include "detect/costs.h"
#include "detect/overlap.h"

enum { BATCH = 256 };

typedef struct {
  const fm_key_test *test;
  fm_scoring how;
  double *scores; /* One for each of the test's `firsts`. Each becomes the sum up to it. */
  size_t summed;
  size_t waiting; /* Scores that are still to be worked out: which, and at what positions. */
  uint32_t indices[BATCH], positions[BATCH];
} summing;

static flipmark_status score(const summing *work, const uint32_t *positions, size_t count,
                             double *scores) {
  const fm_key_test *test = work->test;
  test->key->scheme->scorer(test->backend)(&work->how, test->ids, positions, count, scores);
  return fm_progress_add(test->progress, (double)count * FM_SCORE_COST);
}

static void sum_up_to(summing *work, size_t end) {
  double *scores = work->scores, sum = (scores + work->summed)[-1];
  for (size_t i = work->summed; i < end; i++) scores[i] = sum += scores[i];
  work->summed = end;
}

static flipmark_status score_waiting(summing *work, size_t end) {
  double found[BATCH];
  if (work->waiting) TRY(score(work, work->positions, work->waiting, found));
  for (size_t i = 0; i < work->waiting; i++) work->scores[work->indices[i]] = found[i];
  work->waiting = 0;
  sum_up_to(work, end);
  return FLIPMARK_OK;
}

static inline flipmark_status put_off(summing *work, size_t index, uint32_t position) {
  work->indices[work->waiting] = (uint32_t)index;
  work->positions[work->waiting++] = position;
  return work->waiting == BATCH ? score_waiting(work, index + 1) : FLIPMARK_OK;
}

/* How many positions in a row, below `end`, are the old ones once shifted. */
static size_t count_alike(const uint32_t *new, const uint32_t *old, size_t most, uint32_t shift,
                          size_t end) {
  enum { STRIDE = 32 };
  size_t count = 0;
  for (; count + STRIDE <= most && new[count + STRIDE - 1] < end; count += STRIDE) {
    uint32_t differ = 0;
    for (size_t i = 0; i < STRIDE; i++) differ |= (new[count + i] + shift) ^ old[count + i];
    if (differ) break;
  }
  while (count < most && new[count] < end && new[count] + shift == old[count]) count++;
  return count;
}

/* Goes as far as the two forms' last stretch in common. */
static flipmark_status take_known(summing *work, const fm_key_test *old) {
  const fm_key_test *new = work->test;
  const uint32_t *firsts = new->firsts.data, *old_firsts = old->firsts.data;
  const double *old_sums = old->sums.data;
  const size_t count = new->distinct, old_count = old->distinct;
  fm_overlap both = {old->ids, new->ids, old->count, new->count, 0, 0, 0};
  size_t next = 0, known = 0;
  while (fm_overlap_next(&both)) {
    const size_t start = both.new_start + new->key->info.context,
                 end = both.new_start + both.length;
    const uint32_t shift = (uint32_t)(both.old_start - both.new_start);
    for (; next < count && firsts[next] < MIN(start, end); next++)
      TRY(put_off(work, next, firsts[next]));
    while (next < count && firsts[next] < end) {
      while (known < old_count && old_firsts[known] < firsts[next] + shift) known++;
      const size_t most = MIN(count - next, old_count - known);
      const size_t alike = count_alike(firsts + next, old_firsts + known, most, shift, end);
      double *restrict to = work->scores + next;
      for (size_t i = 0; i < alike; i++) to[i] = old_sums[known + i + 1] - old_sums[known + i];
      if (!alike) TRY(put_off(work, next, firsts[next])); /* In the old form it was a repeat. */
      next += MAX(alike, 1);
      known += alike;
    }
  }
  return score_waiting(work, next);
}

flipmark_status fm_sum_scores(fm_key_test *test, uint32_t variant) {
  double *sums = test->sums.data;
  summing work;
  work.test = test;
  work.how = fm_scoring_of(test->key, variant);
  work.scores = sums + 1;
  work.summed = work.waiting = 0;
  *sums = 0;
  const fm_key_test *old = test->other_form;
  if (old && old->key == test->key && old->has_scores && old->variant == variant)
    TRY(take_known(&work, old));
  for (size_t first; (first = work.summed) < test->distinct;) {
    size_t count = MIN(BATCH, test->distinct - first);
    TRY(score(&work, (uint32_t *)test->firsts.data + first, count, work.scores + first));
    sum_up_to(&work, first + count);
  }
  return FLIPMARK_OK;
}
