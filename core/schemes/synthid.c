/* SynthID-Text: a token has one bit for each layer, from a hash or from a table. */
#include "schemes/scheme.h"

#include <stdlib.h>
#include <string.h>

/* With fewer, no text could prove the mark against the layers' decoys. */
enum { LEAST_LAYERS = 4 };
/* What torch.randint(0, 2) gives on a CPU: the low bit of each output of MT19937 (Matsumoto and
 * Nishimura, 1998). */
static void draw_bits(uint32_t seed, uint8_t *bits, size_t count) {
  enum { DEGREE = 624, MIDDLE = 397 };
  uint32_t state[DEGREE] = {seed};
  for (uint32_t i = 1; i < DEGREE; i++)
    state[i] = 1812433253 * (state[i - 1] ^ state[i - 1] >> 30) + i;
  for (size_t i = 0; i < count; i++) {
    uint32_t joined = (state[i % DEGREE] & 0x80000000) | (state[(i + 1) % DEGREE] & 0x7FFFFFFF);
    uint32_t word = state[(i + MIDDLE) % DEGREE] ^ joined >> 1 ^ (joined & 1) * 0x9908B0DF;
    state[i % DEGREE] = word;
    word ^= word >> 11;
    word ^= word << 7 & 0x9D2C5680;
    word ^= word << 15 & 0xEFC60000;
    bits[i] = (word ^ word >> 18) & 1;
  }
  fm_wipe(state, sizeof state);
}

static void add_run(uint8_t *restrict sums, const uint8_t *restrict bits) {
  for (size_t i = 0; i < FM_TABLE_RUN; i++) sums[i] += bits[i];
}

static flipmark_status make_table(fm_imported *mark) {
  size_t size = mark->table_size, ones = 0;
  uint8_t *table = mark->table = calloc(size + FM_TABLE_RUN, 1);
  mark->by_hash = calloc(size, 1);
  if (!table || !mark->by_hash) return FAIL_MEMORY();
  draw_bits((uint32_t)mark->words[0], table, size);
  memcpy(table + size, table, FM_TABLE_RUN);
  for (size_t i = 0; i < size; i++) ones += table[i];
  mark->chance = (double)ones / (double)size;
  for (size_t hash = 0; hash + FM_TABLE_RUN <= size; hash += FM_TABLE_RUN)
    for (size_t layer = 0; layer < mark->layers; layer++)
      add_run(mark->by_hash + hash, table + ((hash + mark->offsets[layer]) & (size - 1)));
  return FLIPMARK_OK;
}

static flipmark_status make_layers(fm_imported *mark) {
  uint64_t size = mark->table_size, mask = size - 1; /* With no table, every bit counts. */
  if (size & mask)
    return FAIL(ARGUMENT, "the table's size is %u, and flipmark reads only powers of two",
                mark->table_size);
  mark->layers = mark->word_count - 1;
  mark->start = size ? 1 : mark->words[0];
  mark->chance = 0.5;
  uint64_t scale =
      FM_LAYER_MULTIPLIER * (size ? 1 : FM_LAYER_MULTIPLIER); /* See simd/body_layers.h. */
  for (size_t layer = 0; layer < mark->layers; layer++)
    mark->offsets[layer] = mark->words[1 + layer] * scale & mask;
  size_t distinct = 0;
  for (size_t layer = 0; layer < mark->layers; layer++)
    distinct += fm_layer_weight(mark, layer) > 0;
  if (distinct < LEAST_LAYERS)
    return FAIL(ARGUMENT,
                "a SynthID mark needs %d layer keys that differ, and this has %zu; mark with more, "
                "such as 30",
                LEAST_LAYERS, distinct);
  return size ? make_table(mark) : FLIPMARK_OK;
}

static fm_law law(const flipmark_key_info *settings, const fm_imported *mark) {
  (void)settings;
  return fm_coin_law((double)mark->layers, mark->chance);
}

static fm_scorer *hashed_scorer(const fm_backend *backend) { return backend->score_hashed_layers; }
static fm_scorer *table_scorer(const fm_backend *backend) { return backend->score_table_layers; }
static fm_decoy_counter *hashed_decoys(const fm_backend *backend) {
  return backend->count_hashed_decoys;
}
static fm_decoy_counter *table_decoys(const fm_backend *backend) {
  return backend->count_table_decoys;
}

enum { SETTINGS = 1 << FM_CONTEXT | 1 << FM_HISTORY };
#define LAYERS .least_words = 2, .most_words = FM_MOST_WORDS, .prepare = make_layers

const fm_scheme fm_sglang_synthid = {
    .name = "sglang-synthid",
    .number = 20,
    .settings = SETTINGS,
    .recipe = &(const fm_recipe){LAYERS, .decoys = 960, .decoy_counter = hashed_decoys},
    .scorer = hashed_scorer,
    .law = law,
};

const fm_scheme fm_transformers_synthid = {
    .name = "transformers-synthid",
    .number = 21,
    .settings = SETTINGS | 1 << FM_TABLE_SIZE,
    .recipe = &(const fm_recipe){LAYERS, .decoys = 7680, .decoy_counter = table_decoys},
    .scorer = table_scorer,
    .law = law,
};
