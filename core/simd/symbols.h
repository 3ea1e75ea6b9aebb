/* How a carrier's reader weighs the symbols that a word may be sending. It is all in integers. */
#pragma once

#include "base.h"

enum { FM_SYMBOLS = 257 }; /* A prime, so that any stride visits every rank. */

/* How likely each symbol is to be the one that is being sent. Their sum stays under 2^21. */
typedef struct {
  uint32_t of[FM_SYMBOLS];
} fm_weights;

/* How much likelier each rank is under the symbol that was sent. It fits a chat model's words. No
 * rounding can move so small a quotient, and floats are divided in vectors. */
static inline uint32_t fm_rank_likelihood(uint32_t rank) {
  return 16 + (uint32_t)(int32_t)(2048.0F / (float)(int32_t)(rank + 2));
}

/* `first` and `stride` are at most 256, which is -1 modulo 257. */
static inline uint32_t fm_rank_of(uint32_t first, uint32_t stride, uint32_t symbol) {
  const uint32_t whole = first + stride * symbol, rank = whole % 256 - whole / 256;
  return MIN(rank, rank + FM_SYMBOLS);
}

/* Takes in a word. Returns a symbol that now has 9/10 of the weight, or -1. */
typedef int fm_symbol_weigher(fm_weights *weights, uint32_t first, uint32_t stride);
