/* Whether a response has had a context before. `tokens(i)` is its token number i. */
#pragma once

#include "block.cuh"

template <class Tokens> DEVICE bool same_context(const Tokens &tokens, int a, int b, int width) {
  for (int back = 1; back <= width; back++)
    if (tokens(a - back) != tokens(b - back)) return false;
  return true;
}

/* Looks at the positions from `first` on. */
template <class Tokens>
DEVICE bool scan_finds(const Tokens &tokens, int first, int position, int width) {
  int found = 0;
  for (int earlier = Greater()(first, width) + thread(); earlier < position; earlier += THREADS)
    found |= same_context(tokens, earlier, position, width);
  return over_block(found, Greater());
}

/* For tokens that may lie in the host's memory, where a scan would cross the bus at every step. An
 * entry is 0, or 16 bits of a context's hash and one more than its position. Only an entry whose
 * bits match has its tokens read. */
struct ContextTable {
  u32 *entries;
  int size; /* A power of two, at most 2^16. */
  int end;  /* It holds the positions before this. */
  u32 salt;
};

enum : u32 { POSITION_BITS = 0xFFFF };

template <class Tokens>
DEVICE u32 hash_context(const ContextTable &table, const Tokens &tokens, int position, int width) {
  u32 hash = table.salt;
  for (int back = 1; back <= width; back++) {
    hash = (hash ^ (u32)tokens(position - back)) * 0x9E3779B1U;
    hash ^= hash >> 15;
  }
  return hash;
}

/* With `adds`, a context that is not found is put in. */
template <class Tokens>
DEVICE bool table_finds(const ContextTable &table, const Tokens &tokens, int position, int width,
                        bool adds) {
  const u32 hash = hash_context(table, tokens, position, width);
  const u32 own = (hash & ~POSITION_BITS) | (u32)(position + 1);
  for (u32 at = hash;; at++) {
    u32 *place = table.entries + (at & (u32)(table.size - 1));
    const u32 entry = adds ? atomicCAS(place, 0U, own) : *place;
    if (entry == 0) return false;
    const int earlier = (int)(entry & POSITION_BITS) - 1;
    if ((entry ^ own) <= POSITION_BITS && same_context(tokens, earlier, position, width))
      return true;
  }
}

/* How many of these positions a table takes. Later ones are left to the scan. */
DEVICE int room_for(int positions, int size) { return Lesser()(positions, size / 4 * 3); }

/* Adds the positions from `first` on. At 0 it starts afresh. */
template <class Tokens>
DEVICE void fill_table(const ContextTable &table, const Tokens &tokens, int first, int width) {
  for (int i = thread(); first == 0 && i < table.size; i += THREADS) table.entries[i] = 0;
  __syncthreads();
  for (int position = Greater()(first, width) + thread(); position < table.end; position += THREADS)
    table_finds(table, tokens, position, width, true);
  __syncthreads();
}
