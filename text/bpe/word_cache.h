/* The ids of words that were seen before. words.c decides what goes in. */
#pragma once

#include "support.h"

enum { INLINE_BYTES = 15, INLINE_IDS = 4, CACHED_BYTES = 127 };

/* The top byte is the length. Below it lies a short text itself, or the hash of a longer one. */
typedef struct {
  uint64_t low, high;
} cache_key;

/* Marks a part of a word, which unlike a word is never looked up whole in the vocabulary. */
#define KEY_PART ((uint64_t)1 << 63)

/* Above the last id lies their count, or else one of these. */
enum { STATE_SHIFT = 24, SPILLED = 8, AWAITED = 16 };

typedef union {
  uint32_t ids __attribute__((vector_size(INLINE_IDS * sizeof(uint32_t))));
  struct {
    uint32_t place; /* Of the ids in the spill, or of the awaited word in the queue. */
    uint32_t count; /* A long word's text follows this many ids. */
    uint32_t unused, state;
  };
} answer;

typedef struct {
  cache_key key;
  answer value;
} cache_entry;

/* The word that was asked for last comes first, so most words are found with one comparison. */
typedef struct {
  cache_entry newer, older;
} cache_line;

typedef struct {
  cache_line *lines;
  size_t line_count;
  size_t learnt; /* The words that were put in since it grew. */
} word_cache;

/* False if memory ran out. */
bool cache_start(word_cache *self);
/* Lines move, so none may be held. Without the memory, the small cache goes on serving. */
void cache_grow_if_crowded(word_cache *self);
void cache_clear(word_cache *self);
void cache_free(word_cache *self);

ALWAYS_INLINE unsigned state_of(const answer *value) { return value->state >> STATE_SHIFT; }

ALWAYS_INLINE answer answer_in(unsigned state, size_t place, size_t count) {
  return (answer){{(uint32_t)place, (uint32_t)count, 0, state << STATE_SHIFT}};
}

ALWAYS_INLINE uint64_t key_difference(const cache_key *a, const cache_key *b) {
  return (a->low ^ b->low) | (a->high ^ b->high);
}

ALWAYS_INLINE cache_line *line_of(word_cache self, cache_key key) {
  uint64_t hash = key.low * 0x9E3779B97F4A7C15U + key.high * 0xD1B54A32D192ED03U;
  return self.lines + (hash >> (__builtin_clzll(self.line_count) + 1));
}

/* Reads 16 bytes, whatever the length. */
ALWAYS_INLINE cache_key short_key(const uint8_t *bytes, size_t length) {
  static const uint64_t ones[4] = {UINT64_MAX, UINT64_MAX};
  cache_key key, mask;
  memcpy(&key, bytes, sizeof key);
  memcpy(&mask, (const uint8_t *)ones + sizeof mask - length, sizeof mask);
  return (cache_key){key.low & mask.low, (key.high & mask.high) | (uint64_t)length << 56};
}
