/* One position's logits. A warp reads a group of 256, and each lane holds eight neighbours. */
#pragma once

#include "stream.cuh"

/* LOGIT_TYPE is a flipmark_type. */
#if LOGIT_TYPE == 0
typedef float Logit;
DEVICE float widen(Logit logit) { return logit; }
#elif LOGIT_TYPE == 1
typedef unsigned short Logit;
DEVICE float widen(Logit half) {
  const u32 sign = (u32)(half & 0x8000) << 16, size = (u32)(half & 0x7FFF) << 13;
  return size >= 0x7C00U << 13 ? __uint_as_float(sign | size | 0x7F800000U)
                               : __uint_as_float(sign | size) * 0x1p112F;
}
#else
typedef unsigned short Logit;
DEVICE float widen(Logit half) { return __uint_as_float((u32)half << 16); }
#endif

struct Row {
  const Logit *values;
  i64 stride;
  int count, groups;
  bool packed; /* And aligned for loads of 16 bytes. */

  u64 *words;           /* For each group, its word of the race's stream. */
  float *tops;          /* For each group, its greatest value. */
  unsigned char *green; /* A bit for each token, read only if `bias` is not 0. */
  float bias;

  float peak, coldness;
  double temperature;
};

/* The row lies in shared memory, which leaves the registers to the hash. `scratch` has 44 bytes for
 * each group. */
DEVICE Row &open_row(const Logit *values, i64 stride, int count, u64 *scratch, double temperature) {
  __shared__ Row row;
  __syncthreads();
  if (thread() == 0) {
    row.values = values;
    row.stride = stride;
    row.count = count;
    row.groups = (count + GROUP - 1) / GROUP;
    row.packed = stride == 1 && (u64)values % 16 == 0;
    row.words = scratch;
    row.tops = (float *)(row.words + row.groups);
    row.green = (unsigned char *)(row.tops + row.groups);
    row.bias = 0;
    row.temperature = temperature;
    row.coldness = (float)(1 / temperature);
  }
  __syncthreads();
  return row;
}

/* The log of a value's weight, where the peak weighs 1. */
DEVICE double level_of(const Row &row, float value) {
  return ((double)value - row.peak) / row.temperature;
}

DEVICE float rough_level_of(const Row &row, float value) {
  return (value - row.peak) * row.coldness;
}

DEVICE float with_bias(const Row &row, int token, float value) {
  return row.bias != 0 && row.green[token / 8] >> token % 8 & 1 ? value + row.bias : value;
}

/* Past the row's end, every value is -inf. */
DEVICE float read_value(const Row &row, int token) {
  if (token >= row.count) return -INFINITE;
  return with_bias(row, token, widen(row.values[token * row.stride]));
}

struct Eight {
  float at[8];
};

DEVICE int first_of_lane(int group) { return group * GROUP + 8 * lane(); }

DEVICE Eight read_eight(const Row &row, int first) {
  struct alignas(16) Packet {
    Logit at[8];
  };
  Eight eight;
  if (row.packed && first + 8 <= row.count) {
    const Packet packet = *(const Packet *)(row.values + first);
  UNROLL for (int i = 0; i < 8; i++) eight.at[i] = with_bias(row, first + i, widen(packet.at[i]));
  } else {
    UNROLL for (int i = 0; i < 8; i++) eight.at[i] = read_value(row, first + i);
  }
  return eight;
}

/* Has one warp call `visit(group)` for each group that `is_wanted`. Few are, so the asking is shared
 * out among the lanes. */
template <class Wanted, class Visit>
DEVICE void for_each_group(const Row &row, Wanted is_wanted, Visit visit) {
  for (int first = warp(); first < row.groups; first += THREADS) {
    const int own = first + WARPS * lane();
    for (u32 left = __ballot_sync(ALL_LANES, own < row.groups && is_wanted(own)); left; left &= left - 1)
      visit(first + WARPS * (__ffs((int)left) - 1));
  }
}

/* Calls `visit(token, value)` once, on some thread, for each value from `least` up. */
template <class Visit> DEVICE void for_each_from(const Row &row, float least, Visit visit) {
  const auto reaches = [&](int group) { return row.tops[group] >= least; };
  for_each_group(row, reaches, [&](int group) {
    const int first = first_of_lane(group);
    const Eight eight = read_eight(row, first);
    UNROLL for (int i = 0; i < 8; i++) {
      if (eight.at[i] >= least) visit(first + i, eight.at[i]);
    }
  });
}

/* `limit` is 256 gamma. */
DEVICE void paint(Row &row, const Stream &stream, u32 limit, float bias) {
  for (int block = thread(); block < row.groups * (GROUP / 64); block += THREADS) {
    const Output out = read_stream(stream, block);
    UNROLL for (int eighth = 0; eighth < 8; eighth++) {
      u32 bits = 0;
      UNROLL for (int i = 0; i < 8; i++) bits |= (u32)(out.byte(8 * eighth + i) < limit) << i;
      row.green[8 * block + eighth] = (unsigned char)bits;
    }
  }
  if (thread() == 0) row.bias = bias;
  __syncthreads();
}

/* Finds the tops of this part's groups, and returns the thread's greatest. NaN counts as +inf. */
DEVICE float find_tops(const Row &row, int part, int parts) {
  enum { ABREAST = 4 }; /* Groups whose loads are in flight together. */
  float peak = -INFINITE;
  for (int group = ABREAST * (WARPS * part + warp()); group < row.groups; group += ABREAST * WARPS * parts) {
    Eight eights[ABREAST];
    UNROLL for (int k = 0; k < ABREAST; k++) eights[k] = read_eight(row, first_of_lane(group + k));
    UNROLL for (int k = 0; k < ABREAST; k++) {
      float top = -INFINITE;
      UNROLL for (float value : eights[k].at) top = fmaxf(top, value == value ? value : INFINITE);
      top = over_warp(top, Greater());
      if (lane() == 0 && group + k < row.groups) row.tops[group + k] = top;
      peak = fmaxf(peak, top);
    }
  }
  return peak;
}

/* Finds the peak, and the groups' tops unless other blocks have. */
DEVICE void survey(Row &row, bool has_tops) {
  float peak = has_tops ? -INFINITE : find_tops(row, 0, 1);
  for (int group = thread(); has_tops && group < row.groups; group += THREADS)
    peak = fmaxf(peak, row.tops[group]);
  peak = over_block(peak, Greater());
  if (thread() == 0) row.peak = peak;
  __syncthreads();
}

DEVICE int first_peak(const Row &row) {
  int first = row.count;
  for_each_from(row, row.peak, [&](int token, float) { first = Lesser()(first, token); });
  return over_block(first, Lesser());
}
