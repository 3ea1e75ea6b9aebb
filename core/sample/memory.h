/* How recent responses stood after each of their tokens, found by their last bytes. Nothing belongs
 * to a sampler, so clones, rollbacks and responses that are never told of their end all just work.
 */
#pragma once

#include "sample/history.h"

typedef struct {
  uint64_t hash;
  uint32_t length;   /* The response's bytes so far. */
  uint32_t credited; /* How many of the last of them were drawn with surprisal that still counts. */
  float total, own;  /* That surprisal, and the last token's share of it, in bits. */
  flipmark_token token;
  uint32_t heir; /* 0, or who has gone on from here. Anyone else would repeat that noise. */
  fm_block_place block;
} fm_ending;

void fm_memory_write(flipmark_memory *memory, const fm_ending *ending);
/* Gives the ending as it was. Unless `heir` is 0, it becomes the heir of one that had none. */
bool fm_memory_read(flipmark_memory *memory, uint64_t hash, uint32_t heir, fm_ending *ending);
