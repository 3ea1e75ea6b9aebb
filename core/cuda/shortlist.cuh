/* Reduces a row to what core/sample/shortlist.c needs of it. */
#pragma once

#include "plan.h"
#include "race.cuh"

DEVICE void copy_stream(Stream &stream, const u32 *words) {
  static_assert(sizeof stream == 4 * FM_STREAM_WORDS, "the plan holds whole streams");
  __syncthreads();
  if (thread() < FM_STREAM_WORDS) ((u32 *)&stream)[thread()] = words[thread()];
  __syncthreads();
}

/* Lists the values from `edge` up, and returns their number. Any of the ties at the edge may be
 * left out, since the core's own candidates lie above it. */
DEVICE int list_likeliest(const Row &row, float edge, fm_shortlist &list) {
  static_assert(FM_LISTED <= THREADS, "each entry has a thread");
  __shared__ int tokens[FM_LISTED], dealt;
  const auto deal = [&](int token) {
    const int place = atomicAdd(&dealt, 1);
    if (place < FM_LISTED) tokens[place] = token;
  };
  if (thread() == 0) dealt = 0;
  __syncthreads();
  for_each_from(row, next_above(edge), [&](int token, float) { deal(token); });
  __syncthreads();
  for_each_from(row, edge, [&](int token, float value) {
    if (value == edge) deal(token);
  });
  __syncthreads();
  const int count = Lesser()(dealt, (int)FM_LISTED);
  if (thread() < count) {
    const int token = tokens[thread()];
    int place = 0;
    for (int other = 0; other < count; other++) place += tokens[other] < token;
    list.tokens[place] = token;
    list.values[place] = read_value(row, token);
  }
  __syncthreads();
  return count;
}

/* Exact down to `edge`. */
DEVICE float least_kept(const Row &row, const Cut &cut, float edge) {
  const float least = fmaxf(edge, cut.floor);
  float kept = sure_floor(row, cut);
  while (kept > least) {
    const Range below = range_within(row, least, next_below(kept));
    if (below.count == 0 || !top_p_keeps(row, cut, below.most)) break;
    kept = below.most;
  }
  return kept;
}

DEVICE void add_the_rest(const Row &row, Race race, const Cut &cut, float edge, int count,
                         fm_shortlist &list) {
  const float kept = least_kept(row, cut, edge);
  if (thread() == 0) {
    list.floor = cut.floor;
    list.least_kept = kept;
  }
  if (count < FM_LISTED || kept > edge) return;
  race.ceiling = edge;
  const Entry winner = race_within(row, race, cut);
  const int is_listed = thread() < count && list.tokens[thread()] == winner.token;
  if (over_block(is_listed, Greater()) || winner.token == row.count || thread() != 0) return;
  list.tokens[count] = winner.token;
  list.values[count] = winner.value;
  list.count = count + 1;
  list.least_kept = fminf(kept, winner.value);
}

/* False for bad logits, and for more ties at the peak than a list holds. */
DEVICE bool make_shortlist(Row &row, bool has_tops, const fm_plan &plan, fm_shortlist &list) {
  __shared__ Stream stream;
  const bool writes = thread() == 0, biased = plan.bias != 0;
  if (biased) {
    copy_stream(stream, plan.green);
    paint(row, stream, plan.green_limit, plan.bias);
  }
  survey(row, has_tops);
  if (fabsf(row.peak) == INFINITE) return false;
  const float edge = plan.wants_list ? top_k_floor(row, FM_LISTED) : INFINITE;
  const int count = plan.wants_list ? list_likeliest(row, edge, list) : 0;
  if (count == FM_LISTED && edge == row.peak) return false;
  const bool had_two = biased && has_two_from(row, LEAST_FINITE);
  if (writes) {
    list.count = count;
    list.has_choice = had_two;
  }
  if (plan.temperature == 0) {
    const int first = first_peak(row);
    if (writes) list.drawn = first;
    return true;
  }

  copy_stream(stream, plan.noise);
  const Race race = {&stream, plan.permute_and_flip != 0, INFINITE};
  make_group_words(row, race);
  const Cut cut = cut_of(row, plan.top_k, plan.top_p, plan.min_p, plan.min_p_first);
  if (plan.wants_choice && leaves_a_choice(row, cut) && writes) list.has_choice = true;
  if (plan.wants_rest) add_the_rest(row, race, cut, edge, count, list);
  if (!plan.wants_draw) return true;
  const Entry winner = race_within(row, race, cut);
  if (winner.token == row.count) return false;
  const float surprisal =
      plan.wants_surprisal ? surprisal_of(row, cut, race.permute_and_flip, winner.value) : 0;
  if (writes) {
    list.drawn = winner.token;
    list.surprisal = surprisal;
    list.has_choice |= plan.wants_choice && winner.value < row.peak;
  }
  return true;
}
