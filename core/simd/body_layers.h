/* SynthID's bits: one for each layer of each token. SGLang hashes for them, and transformers looks
 * them up. */
#pragma once

#include "simd/body_gumbels.h"

/* The hash of a position's context and token, with a layer key of 0 hashed in. */
INLINE uint64_t layer_hash(const fm_scoring *how, const flipmark_token *ids, uint32_t position) {
  uint64_t hash = how->imported->start;
  for (size_t i = position - how->context; i <= position; i++)
    hash = (hash + (uint64_t)ids[i]) * FM_LAYER_MULTIPLIER + 1;
  return hash * FM_LAYER_MULTIPLIER + 1;
}

INLINE longs multiply_longs(longs a, uint64_t by) {
  if (LANES != 8) return a * by;
  longs crossed = multiply_low(a, (uint32_t)(by >> 32)) + multiply_low(a >> 32, (uint32_t)by);
  return multiply_low(a, (uint32_t)by) + (crossed << 32);
}

/* SGLang stirs the hash in 12 rounds of x = ((x + 1) M + 1) >> 5. The first is linear up to its
 * shift, so that much is done here for the hash, and in the key for the layers' offsets. */
INLINE uint64_t stirred_hash(const fm_scoring *how, const flipmark_token *ids, uint32_t position) {
  return (layer_hash(how, ids, position) + 1) * FM_LAYER_MULTIPLIER + 1;
}

/* Adds to totals[i] the bit of values[i] + shift, for a run of FM_DECOY_RUN. The shifts are signed,
 * which AVX2's are not, so x is kept 2^58 higher. */
INLINE void add_hashed_bits(const uint64_t *values, uint64_t shift, uint32_t *totals) {
  enum { WIDTH = LANES / 2, WAYS = MIN(8, FM_DECOY_RUN / WIDTH), ROUNDS = 12 };
  const uint64_t lift = 1ULL << 58, multiplier = FM_LAYER_MULTIPLIER;
  const uint64_t addend = (1 - lift) * multiplier + 1 + (lift << 5);
  typedef uint32_t narrowed __attribute__((vector_size(4 * WIDTH)));
  for (size_t first = 0; first < FM_DECOY_RUN; first += (size_t)WAYS * WIDTH) {
    longs state[WAYS];
  UNROLL for (size_t way = 0; way < WAYS; way++)
      state[way] = ((longs)load_words(values + first + way * WIDTH) + (shift + (lift << 5))) >> 5;
    for (int round = 1; round < ROUNDS; round++)
      UNROLL for (size_t way = 0; way < WAYS; way++) state[way] = (multiply_longs(state[way], multiplier) + addend) >> 5;
    UNROLL for (size_t way = 0; way < WAYS; way++) {
      narrowed sums;
      memcpy(&sums, totals + first + way * WIDTH, sizeof sums);
      sums += __builtin_convertvector(state[way] >> 30 & 1, narrowed);
      memcpy(totals + first + way * WIDTH, &sums, sizeof sums);
    }
  }
}

static void score_hashed_layers(const fm_scoring *how, const flipmark_token *ids,
                                const uint32_t *positions, size_t count, double *scores) {
  for (size_t first = 0; first < count; first += FM_DECOY_RUN) {
    size_t run = MIN(FM_DECOY_RUN, count - first);
    uint64_t hashes[FM_DECOY_RUN] = {0};
    uint32_t totals[FM_DECOY_RUN] = {0};
    for (size_t i = 0; i < run; i++) hashes[i] = stirred_hash(how, ids, positions[first + i]);
    for (size_t layer = 0; layer < how->imported->layers; layer++)
      add_hashed_bits(hashes, how->imported->offsets[layer], totals);
    for (size_t i = 0; i < run; i++) scores[first + i] = totals[i];
  }
}

static void count_hashed_decoys(const fm_scoring *how, const flipmark_token *ids,
                                const uint32_t *positions, size_t count, const uint64_t *offsets,
                                size_t decoys, uint32_t *totals) {
  for (size_t i = 0; i < count; i++) {
    uint64_t hash = stirred_hash(how, ids, positions[i]);
    for (size_t first = 0; first < decoys; first += FM_DECOY_RUN)
      add_hashed_bits(offsets + first, hash, totals + first);
  }
}

static void score_table_layers(const fm_scoring *how, const flipmark_token *ids,
                               const uint32_t *positions, size_t count, double *scores) {
  const fm_imported *mark = how->imported;
  for (size_t i = 0; i < count; i++)
    scores[i] = mark->by_hash[layer_hash(how, ids, positions[i]) & (mark->table_size - 1)];
}

static void count_table_decoys(const fm_scoring *how, const flipmark_token *ids,
                               const uint32_t *positions, size_t count, const uint64_t *offsets,
                               size_t decoys, uint32_t *totals) {
  enum { VECTORS = FM_TABLE_RUN / sizeof(words) };
  const fm_imported *mark = how->imported;
  for (size_t start = 0; start < count; start += UINT8_MAX) { /* So that a byte holds each sum. */
    size_t run = MIN(UINT8_MAX, count - start);
    uint32_t hashes[UINT8_MAX];
    for (size_t i = 0; i < run; i++) hashes[i] = (uint32_t)layer_hash(how, ids, positions[start + i]);
    for (size_t first = 0; first < decoys; first += FM_TABLE_RUN) {
      words sums[VECTORS] = {0};
      for (size_t i = 0; i < run; i++) {
        const uint8_t *bits = mark->table + ((hashes[i] + offsets[first]) & (mark->table_size - 1));
        UNROLL for (size_t j = 0; j < VECTORS; j++) sums[j] += load_words(bits + j * sizeof(words));
      }
      uint8_t bytes[FM_TABLE_RUN];
      UNROLL for (size_t j = 0; j < VECTORS; j++) store_floats(bytes + j * sizeof(words), (floats)sums[j]);
      for (size_t i = 0; i < FM_TABLE_RUN; i++) totals[first + i] += bytes[i];
    }
  }
}
