/* The rank of each merge, in a perfect hash table: a look-up takes two loads and no branch. */
#pragma once

#include "support.h"

/* Two ids and a rank fit in one 64-bit slot. */
enum { ID_BITS = 21, RANK_BITS = 22 };
enum { TOKEN_LIMIT = (1 << ID_BITS) - 1, NO_TOKEN = TOKEN_LIMIT, NO_RANK = (1 << RANK_BITS) - 1 };

typedef struct {
  uint8_t pilot; /* It was chosen to send all the bucket's pairs to slots of their own. */
  uint8_t signs; /* A bit for each of them. Most pairs that are no merge need no slot read. */
} pair_bucket;

typedef struct {
  pair_bucket *buckets;
  uint64_t *slots; /* A pair's key, plus its rank. */
  uint32_t bucket_count, slot_count;
} pair_table;

ALWAYS_INLINE uint64_t pair_key(uint32_t left, uint32_t right) {
  return ((uint64_t)left << ID_BITS | right) << RANK_BITS;
}

/* A product alone would crowd some buckets, since ids come in arithmetic runs. */
ALWAYS_INLINE uint64_t pair_hash(uint64_t key) { return mix(key >> RANK_BITS, 0); }

ALWAYS_INLINE size_t bucket_of(const pair_table *self, uint64_t hash) {
  return (hash >> 32) * self->bucket_count >> 32;
}

ALWAYS_INLINE size_t pair_place(const pair_table *self, uint64_t hash, uint64_t pilot) {
  return (hash * (0xD1B54A32D192ED03U * (2 * pilot + 1)) >> 32) * self->slot_count >> 32;
}

ALWAYS_INLINE unsigned pair_sign(uint64_t hash) { return hash % 8; }

/* The only slot that can hold the pair. */
ALWAYS_INLINE const uint64_t *pair_slot(const pair_table *self, uint64_t key) {
  uint64_t hash = pair_hash(key);
  pair_bucket bucket = self->buckets[bucket_of(self, hash)];
  size_t may_be_there = -(size_t)(bucket.signs >> pair_sign(hash) & 1);
  return &self->slots[pair_place(self, hash, bucket.pilot) & may_be_there];
}

ALWAYS_INLINE uint32_t rank_in_slot(const uint64_t *slot, uint64_t key) {
  return (uint32_t)lesser(*slot ^ key, NO_RANK);
}

ALWAYS_INLINE uint32_t pair_rank(const pair_table *self, uint32_t left, uint32_t right) {
  uint64_t key = pair_key(left, right);
  return rank_in_slot(pair_slot(self, key), key);
}

/* Each entry is a key plus a rank. Of two with one key, the later counts. */
bool pairs_build(pair_table *self, const uint64_t *entries, size_t count, char *error);
void pairs_free(pair_table *self);
