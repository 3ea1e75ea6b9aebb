#include "full_scan.h"
#include "toy_model.h"

#include <math.h>
#include <stdlib.h>

static int greatest_first(const void *left, const void *right) {
  const fm_entry *a = left, *b = right;
  if (a->value != b->value) return a->value > b->value ? -1 : 1;
  return a->token < b->token ? -1 : 1;
}

static size_t with_ties(const fm_entry *sorted, size_t count, size_t kept) {
  while (kept < count && sorted[kept].value == sorted[kept - 1].value) kept++;
  return kept;
}

static double level_of(const fm_entry *sorted, size_t index,
                       const flipmark_sampler_options *options) {
  return ((double)sorted[index].value - sorted[0].value) / options->temperature;
}

static size_t count_kept(const fm_entry *sorted, size_t count,
                         const flipmark_sampler_options *options) {
  while (sorted[count - 1].value == -INFINITY) count--;
  if (options->top_k && options->top_k < count) count = with_ties(sorted, count, options->top_k);
  if (options->top_p < 1) {
    double mass = 0, ahead = 0;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) mass += exp(level_of(sorted, i, options));
    while (kept < count && ahead < options->top_p * mass)
      ahead += exp(level_of(sorted, kept++, options));
    count = with_ties(sorted, count, kept);
  }
  while (level_of(sorted, count - 1, options) < log(options->min_p)) count--;
  return count;
}

static double bonus_of(const fm_draw *draw, flipmark_token token) {
  uint64_t group = fm_stream_word(&draw->noise, (uint64_t)token / 256);
  double wait = -log1p(-fm_uniform(group)) / 256;
  if (group % 256 != (uint64_t)token % 256)
    wait -= log1p(-fm_uniform(fm_stream_word(&draw->noise, (1 << 24) + (uint64_t)token)));
  return -log(draw->permute_and_flip ? -expm1(-wait) : wait);
}

flipmark_token full_scan(const fm_entry *entries, size_t count, const fm_draw *draw,
                         const flipmark_sampler_options *options) {
  fm_entry *sorted = memcpy(must_allocate(count, sizeof *sorted), entries, count * sizeof *sorted);
  for (size_t i = 0; draw->bias != 0 && i < count; i++)
    if (fm_is_green(&draw->green, sorted[i].token, draw->green_limit))
      sorted[i].value += draw->bias;
  qsort(sorted, count, sizeof *sorted, greatest_first);
  flipmark_token winner = sorted[0].token;
  double best = -INFINITY;
  for (size_t i = 0, kept = options->temperature > 0 ? count_kept(sorted, count, options) : 0;
       i < kept; i++) {
    double score = level_of(sorted, i, options) + bonus_of(draw, sorted[i].token);
    if (score > best || (score == best && sorted[i].token < winner)) winner = sorted[i].token;
    best = MAX(best, score);
  }
  free(sorted);
  return winner;
}

/* Under Permute-and-Flip, a token at a uniform place t in the order is taken if its coin lands and
 * none before it did. */
void exact_chances(bool permute_and_flip, const double *levels, size_t count, double *chances) {
  enum { STEPS = 2000 };
  double total = 0;
  for (size_t i = 0; i < count; i++) {
    double reached = permute_and_flip ? 0 : 1;
    for (size_t step = 0; permute_and_flip && step < STEPS; step++) {
      double none = 1;
      for (size_t j = 0; j < count; j++)
        none *= j == i ? 1 : 1 - exp(levels[j]) * ((double)step + 0.5) / STEPS;
      reached += none / STEPS;
    }
    total += chances[i] = exp(levels[i]) * reached;
  }
  for (size_t i = 0; i < count; i++) chances[i] /= total;
}

void exact_run_chances(bool permute_and_flip, float (*logit_at)(size_t step, size_t choice),
                       size_t length, size_t choices, double *chances) {
  double *levels = must_allocate(2 * choices, sizeof *levels), *of_step = levels + choices;
  chances[0] = 1;
  for (size_t step = 0, runs = choices; step < length; step++, runs *= choices) {
    for (size_t i = 0; i < choices; i++) levels[i] = logit_at(step, i);
    exact_chances(permute_and_flip, levels, choices, of_step);
    for (size_t run = runs; run--;) chances[run] = chances[run / choices] * of_step[run % choices];
  }
  free(levels);
}
