/* A row's groups as plain floats, whatever its type and layout. */
#pragma once

/* llama.cpp's candidates: an id, a logit and a probability. A constant stride can be vectorized. */
enum { CANDIDATE_STRIDE = 12 };

INLINE void copy_strided(const char *from, ptrdiff_t stride, flipmark_type type, size_t count,
                         float *restrict to) {
  for (size_t i = 0; i < count; i++) to[i] = fm_read_logit(from + (ptrdiff_t)i * stride, type);
}

INLINE void copy_halves(const char *from, flipmark_type type, float *to) {
  UNROLL for (size_t i = 0; i < FM_GROUP; i += LANES)
      store_floats(to + i, load_halves(from + 2 * i, type));
}

static void add_bias(const uint64_t *green, float bias, const char *from, float *to) {
  const words bits = ((words){0} + 1) << lane_numbers();
  UNROLL for (size_t i = 0; i < FM_GROUP; i += LANES) {
    ints is_green = (bits & (uint32_t)(green[i / 64] >> i % 64)) != 0;
    store_floats(to + i, load_floats(from + sizeof *to * i) + only_where(is_green, spread(bias)));
  }
}

__attribute__((noinline)) static void copy_group(const fm_row *row, size_t group, float *to) {
  const char *from = row->values + (ptrdiff_t)(group * FM_GROUP) * row->stride;
  size_t count = MIN(FM_GROUP, row->count - group * FM_GROUP);
  ptrdiff_t stride = count == FM_GROUP ? row->stride : 0;
  const uint64_t *green = row->green ? row->green + group * (FM_GROUP / 64) : NULL;
  if (green && row->type == FLIPMARK_F32 && stride == 4) {
    add_bias(green, row->bias, from, to);
    return;
  }
  if (row->type == FLIPMARK_F32 && row->stride == 4) {
    memcpy(to, from, count * sizeof *to);
  } else if (row->type == FLIPMARK_F32 && stride == CANDIDATE_STRIDE) {
    copy_strided(from, CANDIDATE_STRIDE, FLIPMARK_F32, FM_GROUP, to);
  } else if (row->type == FLIPMARK_F16 && stride == 2) {
    copy_halves(from, FLIPMARK_F16, to);
  } else if (row->type == FLIPMARK_BF16 && stride == 2) {
    copy_halves(from, FLIPMARK_BF16, to);
  } else {
    copy_strided(from, row->stride, row->type, count, to);
  }
  for (size_t i = count; i < FM_GROUP; i++) to[i] = -INFINITY;
  if (green) add_bias(green, row->bias, (const char *)to, to);
}

typedef struct {
  _Alignas(64) float values[FM_GROUP];
} group_copy;

/* The groups that can be read where they lie. They come first. */
INLINE size_t groups_in_place(const fm_row *row) {
  bool plain = row->type == FLIPMARK_F32 && row->stride == 4 && !row->green &&
               (uintptr_t)row->values % sizeof(float) == 0;
  return plain ? row->count / FM_GROUP : 0;
}

INLINE const float *read_group(const fm_row *row, size_t group, group_copy *copy) {
  if (group < groups_in_place(row)) return (const float *)row->values + group * FM_GROUP;
  copy_group(row, group, copy->values);
  return copy->values;
}

#ifndef HAS_AT_LEAST_OF_32
INLINE uint32_t at_least_of_32(const float *values, floats least) {
  uint32_t bits = 0;
  UNROLL for (size_t i = 0; i < 32; i += LANES) bits |= at_least(load_floats(values + i), least) << i;
  return bits;
}
#endif

/* A bit for each of 64 values. */
INLINE uint64_t which_reach(const float *values, float least) {
  return at_least_of_32(values, spread(least)) | (uint64_t)at_least_of_32(values + 32, spread(least)) << 32;
}

/* Runs its statement with `index` at each of `count` values, a multiple of 64 once padded, that is
 * at least `least`. */
#define FOR_EACH_REACHING(index, values, count, least)                                             \
  for (size_t index##_base = 0; index##_base < (count); index##_base += 64)                        \
    for (uint64_t index##_bits = which_reach((values) + index##_base, least), (index) = 0;         \
         index##_bits && ((index) = index##_base + (size_t)__builtin_ctzll(index##_bits), true);   \
         index##_bits &= index##_bits - 1)
