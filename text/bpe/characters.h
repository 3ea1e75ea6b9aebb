/* A character of two or three bytes mostly merges into its own token before any of its bytes could
 * merge with a neighbour. It can then start as that token, which halves the merges beyond ASCII. */
#pragma once

#include "pairs.h"
#include "unicode.h"

enum { THREE_BYTE_LIMIT = 1 << 16, COARSE_RANK_SHIFT = RANK_BITS - 16, NO_BYTE = 0xFF };

typedef struct {
  /* By code point, the merge that completes it. It is NO_RANK or more unless that merge comes after
   * the character's other, and before all that take its token. */
  uint32_t ranks[THREE_BYTE_LIMIT];
  /* The first merge, coarsely, that could take a character's first bytes to the byte before it, or
   * its last bytes to the byte after. They go by that byte, and then by six bits of its own. */
  uint16_t head_rivals[256][64], tail_rivals[256][64];
} character_table;

struct vocabulary;

/* Call these in order. A merge's tokens meet at two bytes, and each may end in part of a character.
 * `first_uses` has, by id, the first merge that takes the token. */
void characters_start(character_table *self);
void characters_note_merge(character_table *self, uint32_t rank, uint8_t before, uint8_t after,
                           bool cut_before, bool cut_after);
void characters_finish(character_table *self, const struct vocabulary *tokens,
                       const uint32_t *first_uses);

/* The merge that surely completes the character at `at`, or NO_RANK. */
ALWAYS_INLINE uint32_t character_rank(const character_table *self, slice text, size_t at,
                                      character own) {
  if (own.length != 2U + (own.code >= 0x800) || own.code >= THREE_BYTE_LIMIT) return NO_RANK;
  const size_t end = at + own.length;
  const uint8_t before = at ? text.bytes[at - 1] : NO_BYTE;
  const uint8_t after = end < text.length ? text.bytes[end] : NO_BYTE;
  const uint32_t rank = self->ranks[own.code];
  const size_t rival = lesser(self->head_rivals[before][text.bytes[at] % 64],
                              self->tail_rivals[after][text.bytes[end - 1] % 64]);
  return rank >> COARSE_RANK_SHIFT < rival ? rank : NO_RANK;
}
