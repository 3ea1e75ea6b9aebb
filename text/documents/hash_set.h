/* A set of hashes, one bit each, which wrongly holds about one in thirty of the others. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
  uint8_t *bits; /* To free. If memory ran out it is NULL, and the set stays empty. */
  unsigned shift;
} hash_set;

static inline hash_set hash_set_for(size_t count) {
  unsigned width = 10;
  while (width < 30 && (size_t)1 << width < 32 * count) width++;
  return (hash_set){calloc((size_t)1 << (width - 3), 1), 64 - width};
}

static inline size_t hash_set_place(const hash_set *self, uint64_t hash) {
  return (size_t)((hash ^ hash >> 29) * 0x9E3779B97F4A7C15U >> self->shift);
}

static inline void hash_set_add(hash_set *self, uint64_t hash) {
  size_t place = hash_set_place(self, hash);
  if (self->bits) self->bits[place / 8] |= (uint8_t)(1U << place % 8);
}

static inline bool hash_set_has(const hash_set *self, uint64_t hash) {
  size_t place = hash_set_place(self, hash);
  return self->bits && (self->bits[place / 8] >> place % 8 & 1);
}
