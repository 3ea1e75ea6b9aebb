#include "key/engine.h"

#include <stdlib.h>
#include <string.h>

/* With fewer, no text could prove the mark against the layers' decoys. */
enum { LEAST_LAYERS = 4 };
enum { IMPORTED_PURPOSE = 7 };

static void absorb(fm_secret *digest, uint64_t number) {
  fm_stream stream = {*digest, {IMPORTED_PURPOSE, (uint32_t)number, (uint32_t)(number >> 32)}, 3};
  *digest = fm_stream_secret(&stream);
  fm_wipe(&stream, sizeof stream);
}

static void make_digest(const fm_engine *engine, fm_secret *digest) {
  uint64_t mix;
  memcpy(&mix, &engine->mix, sizeof mix);
  *digest = (fm_secret){{0}};
  absorb(digest, mix);
  absorb(digest, engine->history);
  absorb(digest, engine->table_size);
  for (size_t i = 0; i < engine->word_count; i++) absorb(digest, engine->words[i]);
}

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

static flipmark_status make_table(fm_engine *engine) {
  size_t size = engine->table_size, ones = 0;
  uint8_t *table = engine->table = calloc(size + FM_TABLE_RUN, 1);
  engine->by_hash = calloc(size, 1);
  if (!table || !engine->by_hash) return FAIL_MEMORY();
  draw_bits((uint32_t)engine->words[0], table, size);
  memcpy(table + size, table, FM_TABLE_RUN);
  for (size_t i = 0; i < size; i++) ones += table[i];
  engine->chance = (double)ones / (double)size;
  for (size_t hash = 0; hash + FM_TABLE_RUN <= size; hash += FM_TABLE_RUN)
    for (size_t layer = 0; layer < engine->layers; layer++)
      add_run(engine->by_hash + hash, table + ((hash + engine->offsets[layer]) & (size - 1)));
  return FLIPMARK_OK;
}

size_t fm_layer_weight(const fm_engine *engine, size_t layer) {
  size_t weight = 0;
  for (size_t other = 0; other < engine->layers; other++) {
    if (engine->offsets[other] != engine->offsets[layer]) continue;
    if (other < layer) return 0;
    weight++;
  }
  return weight;
}

static flipmark_status make_layers(fm_engine *engine) {
  uint64_t size = engine->table_size, mask = size - 1; /* With no table, every bit counts. */
  if (size & mask)
    return FAIL(ARGUMENT, "the table's size is %u, and flipmark reads only powers of two",
                engine->table_size);
  engine->layers = engine->word_count - 1;
  engine->start = size ? 1 : engine->words[0];
  engine->chance = 0.5;
  uint64_t scale =
      FM_LAYER_MULTIPLIER * (size ? 1 : FM_LAYER_MULTIPLIER); /* See simd/body_layers.h. */
  for (size_t layer = 0; layer < engine->layers; layer++)
    engine->offsets[layer] = engine->words[1 + layer] * scale & mask;
  size_t distinct = 0;
  for (size_t layer = 0; layer < engine->layers; layer++)
    distinct += fm_layer_weight(engine, layer) > 0;
  if (distinct < LEAST_LAYERS)
    return FAIL(ARGUMENT,
                "a SynthID mark needs %d layer keys that differ, and this has %zu; mark with more, "
                "such as 30",
                LEAST_LAYERS, distinct);
  return size ? make_table(engine) : FLIPMARK_OK;
}

flipmark_status fm_engine_complete(fm_engine *engine, const fm_scheme *scheme, fm_secret *digest) {
  const fm_recipe *recipe = scheme->recipe;
  if (engine->word_count < recipe->least_words || engine->word_count > recipe->most_words)
    return FAIL(ARGUMENT, "the secret has %zu numbers, and %s takes from %zu to %zu",
                engine->word_count, scheme->name, recipe->least_words, recipe->most_words);
  make_digest(engine, digest);
  return recipe->decoys ? make_layers(engine) : FLIPMARK_OK;
}

unsigned fm_engine_secret_bits(const fm_engine *engine) {
  unsigned bits = 0;
  /* The word before SynthID's layers is public, or follows from them. */
  for (size_t i = engine->layers > 0; i < engine->word_count; i++)
    bits += 64 - (unsigned)__builtin_clzll(engine->words[i] | 1);
  return engine->source_bits ? MIN(engine->source_bits, bits) : bits;
}

void fm_engine_free(fm_engine *engine) {
  if (engine->table) fm_wipe(engine->table, engine->table_size + FM_TABLE_RUN);
  if (engine->by_hash) fm_wipe(engine->by_hash, engine->table_size);
  free(engine->by_hash);
  free(engine->table);
}
