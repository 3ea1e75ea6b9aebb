#include "pairs.h"

#include <stdlib.h>

enum { BUCKET_LIMIT = 32 };

typedef struct {
  uint32_t *starts;  /* Where each bucket begins in `entries`, and then their count. */
  uint64_t *entries; /* By bucket, the later first. */
  uint8_t *taken;    /* By slot. */
} layout;

static void sort_into_buckets(const pair_table *self, const uint64_t *entries, size_t count,
                              layout *plan) {
  for (size_t i = 0; i < count; i++) plan->starts[bucket_of(self, pair_hash(entries[i]))]++;
  for (size_t i = 0; i < self->bucket_count; i++) plan->starts[i + 1] += plan->starts[i];
  for (size_t i = 0; i < count; i++)
    plan->entries[--plan->starts[bucket_of(self, pair_hash(entries[i]))]] = entries[i];
}

static bool place_bucket(pair_table *self, layout *plan, size_t bucket) {
  uint64_t entries[BUCKET_LIMIT];
  size_t places[BUCKET_LIMIT], count = 0;
  for (size_t i = plan->starts[bucket]; i < plan->starts[bucket + 1]; i++) {
    bool repeated = false;
    for (size_t j = 0; j < count; j++) repeated |= !((entries[j] ^ plan->entries[i]) >> RANK_BITS);
    if (count == BUCKET_LIMIT) return false;
    if (!repeated) entries[count++] = plan->entries[i];
  }
  for (uint32_t pilot = 0; pilot <= UINT8_MAX; pilot++) {
    bool clash = false;
    for (size_t i = 0; i < count; i++)
      clash |= plan->taken[places[i] = pair_place(self, pair_hash(entries[i]), pilot)]++ != 0;
    if (!clash) {
      for (size_t i = 0; i < count; i++) {
        self->slots[places[i]] = entries[i];
        self->buckets[bucket].signs |= 1 << pair_sign(pair_hash(entries[i]));
      }
      self->buckets[bucket].pilot = (uint8_t)pilot;
      return true;
    }
    for (size_t i = 0; i < count; i++) plan->taken[places[i]]--;
  }
  return false;
}

/* The great buckets go first, while there is room. */
static bool place_buckets(pair_table *self, layout *plan) {
  static const uint32_t sizes[] = {UINT32_MAX, 5, 3, 1};
  for (size_t round = 1; round < LENGTH_OF(sizes); round++)
    for (size_t bucket = 0; bucket < self->bucket_count; bucket++) {
      uint32_t size = plan->starts[bucket + 1] - plan->starts[bucket];
      if (size >= sizes[round] && size < sizes[round - 1] && !place_bucket(self, plan, bucket))
        return false;
    }
  return true;
}

bool pairs_build(pair_table *self, const uint64_t *entries, size_t count, char *error) {
  self->bucket_count = (uint32_t)(count / 2 + 1);
  self->slot_count = (uint32_t)(2 * count + 64);
  self->buckets = calloc(self->bucket_count, sizeof *self->buckets);
  self->slots = table_new(self->slot_count * sizeof *self->slots);
  layout plan = {calloc(self->bucket_count + 1, sizeof *plan.starts),
                 calloc(count + 1, sizeof *plan.entries), calloc(self->slot_count, 1)};
  bool ok = (self->buckets && self->slots && plan.starts && plan.entries && plan.taken) ||
            FAILED(error, OUT_OF_MEMORY);
  if (ok) {
    memset(self->slots, 0xFF, self->slot_count * sizeof *self->slots);
    sort_into_buckets(self, entries, count, &plan);
    ok = place_buckets(self, &plan) ||
         UNSUPPORTED(error, "a list of merges that %s", "defeats hashing");
  }
  free(plan.starts);
  free(plan.entries);
  free(plan.taken);
  return ok;
}

void pairs_free(pair_table *self) {
  free(self->buckets);
  table_free(self->slots, self->slot_count * sizeof *self->slots);
}
