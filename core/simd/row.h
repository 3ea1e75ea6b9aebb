/* One position's logits, and what has been worked out about them. */
#pragma once

#include "noise/stream.h"

#include <string.h>

/* Arrays with an entry for each group are padded to a multiple of this. */
enum { FM_GROUP_PADDING = FM_GROUP, FM_CACHE_LINE = 64 };

/* Memory that will be read next, of which what lies before `next` has been asked for. */
typedef struct {
  uintptr_t next, end;
} fm_upcoming;

typedef struct {
  const char *values;
  size_t count;
  flipmark_type type;
  ptrdiff_t stride;
  const char *ids; /* NULL if a logit's index is its id. */
  ptrdiff_t id_stride;

  size_t groups; /* Runs of FM_GROUP entries. */
  float *tops;   /* Each group's greatest value, then -inf. */
  float peak;
  double temperature;

  const uint64_t *green; /* NULL, or a bit for each entry that gains `bias`. */
  float bias;

  fm_upcoming *upcoming; /* The next row of a batch, or NULL outside one. */
} fm_row;

/* Any address will do, since a prefetch never faults. */
__attribute__((always_inline)) static inline void fm_prefetch(uintptr_t from, size_t bytes) {
  _Pragma("GCC unroll 16") for (size_t i = 0; i < bytes; i += FM_CACHE_LINE)
      __builtin_prefetch((const void *)(from + i)); // NOLINT(performance-no-int-to-ptr)
}

/* A batch comes from memory, which would stand idle while a row is worked on. Only a few dozen
 * lines can be under way, and more are dropped, so each step asks for what will arrive while it
 * runs. */
__attribute__((always_inline)) static inline void fm_row_fetch_ahead(const fm_row *row,
                                                                     size_t bytes) {
  fm_upcoming *upcoming = row->upcoming;
  if (!upcoming || upcoming->next >= upcoming->end) return;
  fm_prefetch(upcoming->next, bytes);
  upcoming->next += bytes;
}

static inline size_t fm_padded_groups(const fm_row *row) {
  return (row->groups + FM_GROUP_PADDING - 1) / FM_GROUP_PADDING * FM_GROUP_PADDING;
}

static inline float fm_float_from_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline uint32_t fm_bits_of_float(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline double fm_double_from_bits(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline uint64_t fm_bits_of_double(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline float fm_float_from_f16(uint16_t half) {
  uint32_t sign = (uint32_t)(half & 0x8000) << 16, size = half & 0x7FFF;
  if (size < 0x400) return (sign ? -0x1p-24F : 0x1p-24F) * (float)size;
  return fm_float_from_bits(sign | ((size << 13) + (size < 0x7C00 ? 0x38000000 : 0x70000000)));
}

static inline float fm_read_logit(const char *at, flipmark_type type) {
  if (type == FLIPMARK_F32) {
    float value;
    memcpy(&value, at, sizeof value);
    return value;
  }
  uint16_t half;
  memcpy(&half, at, sizeof half);
  return type == FLIPMARK_F16 ? fm_float_from_f16(half) : fm_float_from_bits((uint32_t)half << 16);
}

static inline float fm_row_value(const fm_row *row, size_t index) {
  float value = fm_read_logit(row->values + (ptrdiff_t)index * row->stride, row->type);
  return row->green && row->green[index / 64] >> index % 64 & 1 ? value + row->bias : value;
}

static inline flipmark_token fm_row_id(const fm_row *row, size_t index) {
  flipmark_token id = (flipmark_token)index;
  if (row->ids) memcpy(&id, row->ids + (ptrdiff_t)index * row->id_stride, sizeof id);
  return id;
}

/* The log of a value's weight, where the peak weighs 1. */
static inline double fm_row_level(const fm_row *row, float value) {
  return ((double)value - row->peak) / row->temperature;
}
