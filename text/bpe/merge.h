/* The merges themselves: a run of text becomes ids. Bytes that have no token are dropped. */
#pragma once

#include "vocabulary.h"

enum { SHORT_BITS = 6, SHORT_PLACES = 1 << SHORT_BITS, SHORT_LIMIT = SHORT_PLACES - 2 };
enum { MERGE_GROUP = 48 };

/* A text of up to SHORT_LIMIT bytes on its way. Symbols stay in place, between two NO_TOKENs. */
typedef struct {
  uint32_t pairs[SHORT_PLACES]; /* The rank of a symbol and the next, then the place. */
  uint32_t ids[SHORT_PLACES];
  uint64_t alive;
} short_merge;

/* Merges up to MERGE_GROUP texts side by side, so that their waits for memory overlap. */
void merge_short(const vocabulary *tokens, const slice *texts, size_t count, short_merge *results);

/* Writes a result's ids, and returns how many. */
static inline size_t merge_collect(const short_merge *result, uint32_t *ids) {
  size_t count = 0;
  for (uint64_t left = result->alive - 1; left & (left - 1); left &= left - 1)
    ids[count++] = result->ids[__builtin_ctzll(left)];
  return count;
}

typedef struct {
  uint32_t id, rank; /* The rank is that of this symbol and the next. */
  uint32_t previous, next;
} symbol;

/* Working memory. */
typedef struct {
  ARRAY(symbol) symbols;
  ARRAY(uint64_t) heap;
  byte_array kept;
} merger;

/* Appends the ids of a text of any length. False if memory ran out. */
bool merge_long(merger *self, const vocabulary *tokens, slice text, number_array *ids);
void merger_free(merger *self);
