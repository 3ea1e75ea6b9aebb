/* Tokens and merges, as a file spells them and as the encoder looks them up. */
#pragma once

#include "characters.h"

enum { SPELLING_LIMIT = 4096, JUNCTION_BITS = 20, WORD_FILTER_BITS = 21 };

typedef struct {
  uint32_t start, length;
} spelling;

typedef struct vocabulary {
  /* Either each byte is spelled by one printable character, as in GPT-2, or tokens are text with
   * SPACE_MARK for a space, and a character that has no token falls back to "<0xNN>". */
  bool byte_level;
  bool whole_words; /* A word that is a token skips the merges. */
  bool lacks_bytes; /* Some bytes have no token, and are dropped. */

  byte_array letters;
  ARRAY(spelling) spellings; /* By id. Empty where no token has the id. */
  size_t token_count;
  bool has_twins;        /* Two ids have one spelling, which then means the greater. */
  uint32_t *by_spelling; /* Open addressing: some bits of the hash, then one more than the id. */
  size_t spelling_mask;

  ARRAY(uint64_t) merges; /* Entries for `pairs`, and freed once it is made. */
  number_array merged;    /* By rank. */
  pair_table pairs;

  uint16_t *lengths; /* By id: the bytes of text that the token stands for. */
  size_t longest;
  uint32_t byte_tokens[256];
  uint32_t byte_pair_ranks[1 << 16];
  uint32_t *character_tokens; /* By code point: one more than the id. NULL if byte_level. */
  character_table characters; /* Only if byte_level. */
  uint8_t word_filter[1 << (WORD_FILTER_BITS - 3)]; /* Bits for each token, if whole_words. */
  uint8_t junctions[1 << (JUNCTION_BITS - 3)];
  uint8_t byte_junctions[1 << 16];
} vocabulary;

/* Call these in order: add each token, index, add each merge from first to last, finish. */
bool vocabulary_add_token(vocabulary *self, slice spelled, uint64_t id, char *error);
bool vocabulary_index(vocabulary *self, char *error);
bool vocabulary_add_merge(vocabulary *self, slice left, slice right, char *error);
/* The same, from the two spellings with a space between them. */
bool vocabulary_add_merge_line(vocabulary *self, slice line, char *error);
bool vocabulary_finish(vocabulary *self, char *error);
void vocabulary_free(vocabulary *self);

/* These return NO_TOKEN if there is none. */
uint32_t vocabulary_find(const vocabulary *self, slice spelled);
uint32_t vocabulary_whole_word(const vocabulary *self, slice word);

static inline slice vocabulary_spelling(const vocabulary *self, uint32_t id) {
  spelling found = self->spellings.items[id];
  return (slice){self->letters.items + found.start, found.length};
}

static inline bool vocabulary_drops_bytes(const vocabulary *self, slice text) {
  for (size_t i = 0; self->lacks_bytes && i < text.length; i++)
    if (self->byte_tokens[text.bytes[i]] == NO_TOKEN) return true;
  return false;
}

/* What merges do where a text has one given byte before another. */
enum { JOINS_CHARACTERS = 1, JOINS_FRAGMENTS = 2 };

ALWAYS_INLINE uint32_t junction_bit(uint32_t before, uint32_t after) {
  return (uint32_t)(pair_hash(pair_key(before, after)) >> (64 - JUNCTION_BITS));
}

/* False if no merge can join these characters, which meet at `at`. The text on each side of them
 * can then be encoded alone. */
ALWAYS_INLINE bool vocabulary_may_join(const vocabulary *self, const uint8_t *at, uint32_t before,
                                       uint32_t after) {
  uint32_t bit = junction_bit(before, after);
  unsigned characters = self->junctions[bit >> 3] >> (bit & 7) & JOINS_CHARACTERS;
  return self->byte_junctions[at[-1] << 8 | at[0]] & (characters | JOINS_FRAGMENTS);
}
