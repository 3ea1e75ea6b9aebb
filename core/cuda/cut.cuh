/* Top-k, top-p and min-p with no sort. Each rule is that of core/logits/cut.c. */
#pragma once

#include "row.cuh"

#define MASS_ERROR 2e-5 /* FM_MASS_ERROR */

enum Measure { COUNT, MASS, EXACT_MASS };

struct Weight {
  double above, rest;
};

DEVICE float weight_of(const Row &row, float value, Measure measure) {
  return measure == COUNT ? 1 : expf(rough_level_of(row, value));
}

/* Weighs the values from `floor` up, on each side of `split`. Unless `whole`, a group with nothing
 * above the split adds only its top, so `rest` is a lower bound. */
DEVICE_CALL Weight weigh(const Row &row, float floor, float split, Measure measure, bool whole) {
  Weight sum = {0, 0};
  const auto must_read = [&](int group) {
    const float top = row.tops[group];
    if (top >= floor && !whole && top <= split) sum.rest += weight_of(row, top, measure);
    return top >= floor && (whole || top > split);
  };
  for_each_group(row, must_read, [&](int group) {
    const Eight eight = read_eight(row, first_of_lane(group));
    float above = 0, rest = 0;
  UNROLL for (float value : eight.at) {
      if (value < floor) continue;
      if (measure == EXACT_MASS) {
        const double weight = exp(level_of(row, value));
        sum.above += value > split ? weight : 0;
        sum.rest += value > split ? 0 : weight;
      } else {
        const float weight = weight_of(row, value, measure);
        above += value > split ? weight : 0;
        rest += value > split ? 0 : weight;
      }
    }
    sum.above += above;
    sum.rest += rest;
  });
  return over_block(sum,
                    [](Weight a, Weight b) { return Weight{a.above + b.above, a.rest + b.rest}; });
}

DEVICE bool has_two_from(const Row &row, float floor) {
  const Weight count = weigh(row, floor, next_below(row.peak), COUNT, false);
  return count.above + count.rest > 1;
}

/* Each of the first `count` threads brings a value. Returns the least whose greater ones weigh
 * under `target`. The sums are of integers, so that the order of the values cannot matter. */
DEVICE_CALL float select_edge(float value, float weight, int count, double target) {
  __shared__ float values[THREADS];
  __shared__ u64 weights[THREADS];
  values[thread()] = value;
  weights[thread()] = (u64)(weight * 0x1p40F);
  __syncthreads();
  float edge = INFINITE;
  if (thread() < count) {
    u64 ahead = 0;
    for (int other = 0; other < count; other++) ahead += values[other] > value ? weights[other] : 0;
    if ((double)ahead * 0x1p-40 < target) edge = value;
  }
  return over_block(edge, Lesser());
}

struct Range {
  float least, most;
  int count;
};

DEVICE Range range_within(const Row &row, float least, float most) {
  const auto join = [](Range a, Range b) {
    return Range{fminf(a.least, b.least), fmaxf(a.most, b.most), a.count + b.count};
  };
  Range range = {INFINITE, -INFINITE, 0};
  for_each_from(row, least, [&](int, float value) {
    if (value <= most) range = join(range, Range{value, value, 1});
  });
  return over_block(range, join);
}

/* Hands each of the first threads one of the range's values, and the others its least. */
DEVICE float deal_out(const Row &row, Range range) {
  __shared__ float values[THREADS];
  __shared__ int dealt;
  if (thread() == 0) dealt = 0;
  __syncthreads();
  for_each_from(row, range.least, [&](int, float value) {
    if (value <= range.most) values[atomicAdd(&dealt, 1)] = value;
  });
  __syncthreads();
  return thread() < range.count ? values[thread()] : range.least;
}

/* The least value from `least` up whose greater ones weigh under `target`. The range is narrowed
 * until it has at most a value for each thread. */
DEVICE_CALL float find_edge(const Row &row, float least, Measure measure, double target) {
  float most = row.peak;
  double ahead = 0, step = 2 * (measure == COUNT ? 1 : row.temperature);
  for (;;) {
    const Range range = range_within(row, least, most);
    if (range.count == 0) return next_above(most);
    if (range.least == range.most) return range.most;
    if (range.count <= THREADS) {
      const float value = deal_out(row, range);
      return select_edge(value, weight_of(row, value, measure), range.count, target - ahead);
    }
    const float probe = fminf((float)fmax(range.most - step, 0.5 * range.least + 0.5 * range.most),
                              next_below(range.most));
    const double above = weigh(row, range.least, probe, measure, false).above;
    if (above >= target) {
      least = next_above(probe);
    } else {
      most = probe;
      ahead = above;
      step *= 2;
    }
  }
}

DEVICE float top_k_floor(const Row &row, u32 k) {
  float least = LEAST_FINITE;
  if (k == 0 || k >= (u32)row.count) return least;
  if (k <= THREADS) {
    /* The k-th greatest of any distinct tokens is a lower bound, and of these a close one. */
    float top = LEAST_FINITE;
    for (int group = thread(); group < row.groups; group += THREADS)
      top = fmaxf(top, row.tops[group]);
    least = select_edge(top, 1, THREADS, k);
  }
  return find_edge(row, least, COUNT, k);
}

DEVICE float min_p_floor(const Row &row, double min_p) {
  if (min_p == 0) return LEAST_FINITE;
  const double least_level = log(min_p);
  const float floor = (float)fmax(row.peak + row.temperature * least_level, (double)LEAST_FINITE);
  return level_of(row, floor) < least_level ? next_above(floor) : floor;
}

struct Cut {
  double top_p;
  float weighed_floor; /* Top-p is a share of the mass from here up. */
  float floor;         /* What top-k and min-p leave. */
};

DEVICE Cut cut_of(const Row &row, u32 top_k, double top_p, double min_p, bool min_p_first) {
  const float by_rank = top_k_floor(row, top_k), floor = fmaxf(by_rank, min_p_floor(row, min_p));
  return Cut{top_p, min_p_first ? floor : by_rank, floor};
}

/* Above 1 when top-p keeps the split: what is greater must weigh under top_p of the whole. */
DEVICE double keeping_ratio(const Row &row, const Cut &cut, float split, Measure measure,
                            bool whole) {
  const Weight weight = weigh(row, cut.weighed_floor, split, measure, whole);
  return cut.top_p * weight.rest / ((1 - cut.top_p) * weight.above);
}

DEVICE bool top_p_keeps(const Row &row, const Cut &cut, float value) {
  const double doubt = 2 * MASS_ERROR;
  if (cut.top_p == 1 || value == row.peak) return true;
  if (keeping_ratio(row, cut, value, MASS, false) > 1 + doubt) return true;
  const double ratio = keeping_ratio(row, cut, value, MASS, true);
  return (fabs(ratio - 1) > doubt ? ratio : keeping_ratio(row, cut, value, EXACT_MASS, true)) > 1;
}

DEVICE bool leaves_a_choice(const Row &row, const Cut &cut) {
  if (!has_two_from(row, cut.floor)) return false;
  if (cut.top_p == 1 || has_two_from(row, row.peak)) return true;
  return keeping_ratio(row, cut, next_below(row.peak), MASS, false) > 1;
}

/* Every value from here up is surely kept. */
DEVICE float sure_floor(const Row &row, const Cut &cut) {
  if (cut.top_p == 1) return cut.floor;
  const double mass = weigh(row, cut.weighed_floor, row.peak, MASS, true).rest;
  const double target = cut.top_p * (1 - 2 * MASS_ERROR) * mass;
  return target <= 1 ? row.peak : find_edge(row, cut.floor, MASS, target);
}

/* The lower bound of core/logits/draw.c, in bits, so that warm-up ends where the CPU's would. */
DEVICE float surprisal_of(const Row &row, const Cut &cut, bool permute_and_flip, float value) {
  const double depth = 8;
  const float floor = fminf(sure_floor(row, cut), value);
  const float split = (float)fmax((double)floor, row.peak - depth * row.temperature);
  const Weight weight = weigh(row, floor, fminf(split, next_below(row.peak)), MASS, false);
  const double level = level_of(row, value), own = exp(level);
  const double others = fmax((weight.above + weight.rest) * (1 - MASS_ERROR) - own, 0x1p-1022);
  const double nats = log(permute_and_flip ? others / -expm1(-others) : own + others);
  return (float)(fmax(nats - level, 0.0) / log(2.0));
}
