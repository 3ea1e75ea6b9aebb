#include "characters.h"
#include "vocabulary.h"

void characters_start(character_table *self) { memset(self, 0xFF, sizeof *self); }

static void note_rival(uint16_t *rival, uint32_t rank) {
  *rival = (uint16_t)lesser(*rival, rank >> COARSE_RANK_SHIFT);
}

void characters_note_merge(character_table *self, uint32_t rank, uint8_t before, uint8_t after,
                           bool cut_before, bool cut_after) {
  if (is_continuation(after)) return; /* It is within a character. */
  if (cut_after) note_rival(&self->head_rivals[before][after % 64], rank);
  if (cut_before) note_rival(&self->tail_rivals[after][before % 64], rank);
}

/* NO_RANK unless the merges that make the character come in order. */
static uint32_t last_merge_of(const vocabulary *tokens, uint32_t code) {
  uint8_t bytes[4] = {0};
  size_t length = character_write(code, bytes);
  uint32_t left = tokens->byte_pair_ranks[bytes[0] << 8 | bytes[1]];
  if (length == 2) return left;
  uint32_t right = tokens->byte_pair_ranks[bytes[1] << 8 | bytes[2]];
  if (left == NO_RANK && right == NO_RANK) return NO_RANK;
  const uint32_t *merged = tokens->merged.items;
  uint32_t last = left <= right
                      ? pair_rank(&tokens->pairs, merged[left], tokens->byte_tokens[bytes[2]])
                      : pair_rank(&tokens->pairs, tokens->byte_tokens[bytes[0]], merged[right]);
  return last > lesser(left, right) ? last : NO_RANK;
}

void characters_finish(character_table *self, const vocabulary *tokens,
                       const uint32_t *first_uses) {
  /* A byte that has no token is dropped, so what seems to be a character's neighbour may not be. */
  for (unsigned byte = 0; byte < 0xF5; byte++) {
    bool is_dropped = tokens->byte_tokens[byte] == NO_TOKEN, goes_on = is_continuation(byte);
    if (is_dropped && goes_on) return;
    if (is_dropped) memset(self->head_rivals[byte], 0, sizeof *self->head_rivals);
    if (is_dropped || goes_on) memset(self->tail_rivals[byte], 0, sizeof *self->tail_rivals);
  }
  for (uint32_t code = 0x80; code < THREE_BYTE_LIMIT; code++) {
    uint32_t rank = last_merge_of(tokens, code);
    if (rank != NO_RANK && rank < first_uses[tokens->merged.items[rank]]) self->ranks[code] = rank;
  }
}
