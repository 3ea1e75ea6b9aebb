#include "noise/imported.h"

#include <stdlib.h>

static void absorb(fm_secret *digest, uint64_t number) {
  fm_stream stream = {*digest, {FM_IMPORTED, (uint32_t)number, (uint32_t)(number >> 32)}, 3};
  *digest = fm_stream_secret(&stream);
  fm_wipe(&stream, sizeof stream);
}

void fm_imported_digest(const fm_imported *mark, fm_secret *digest) {
  uint64_t mix;
  memcpy(&mix, &mark->mix, sizeof mix);
  *digest = (fm_secret){{0}};
  absorb(digest, mix);
  absorb(digest, mark->history);
  absorb(digest, mark->table_size);
  for (size_t i = 0; i < mark->word_count; i++) absorb(digest, mark->words[i]);
}

size_t fm_layer_weight(const fm_imported *mark, size_t layer) {
  size_t weight = 0;
  for (size_t other = 0; other < mark->layers; other++) {
    if (mark->offsets[other] != mark->offsets[layer]) continue;
    if (other < layer) return 0;
    weight++;
  }
  return weight;
}

unsigned fm_imported_secret_bits(const fm_imported *mark) {
  unsigned bits = 0;
  /* The word before SynthID's layers is public, or follows from them. */
  for (size_t i = mark->layers > 0; i < mark->word_count; i++)
    bits += 64 - (unsigned)__builtin_clzll(mark->words[i] | 1);
  return mark->source_bits ? MIN(mark->source_bits, bits) : bits;
}

void fm_imported_free(fm_imported *mark) {
  if (mark->table) fm_wipe(mark->table, mark->table_size + FM_TABLE_RUN);
  if (mark->by_hash) fm_wipe(mark->by_hash, mark->table_size);
  free(mark->by_hash);
  free(mark->table);
}
