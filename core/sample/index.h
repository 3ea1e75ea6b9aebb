/* A list of hashes that finds the newest of a value at once, and can be cut back to any length. */
#pragma once

#include "base.h"

typedef struct {
  size_t count, head_count;
  fm_buffer links, heads;
} fm_index;

#define FM_ABSENT SIZE_MAX

/* The salt is secret, so two lists collide only by a chance of about 2^-64. */
static inline uint64_t fm_hash_step(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15ULL;
  return hash ^ hash >> 32;
}

static inline uint64_t fm_hash_ids(uint64_t salt, const flipmark_token *ids, size_t count) {
  for (size_t i = 0; i < count; i++) salt = fm_hash_step(salt, (uint32_t)ids[i]);
  return salt;
}

/* On failure the index is as it was. */
flipmark_status fm_index_push(fm_index *index, uint64_t hash);
void fm_index_cut(fm_index *index, size_t count);
/* The newest item with this hash, or FM_ABSENT. */
size_t fm_index_find(const fm_index *index, uint64_t hash);
/* The newest with the same hash before this item, or FM_ABSENT. */
size_t fm_index_find_older(const fm_index *index, size_t item);
