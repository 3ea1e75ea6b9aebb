#include "vocabulary.h"

#include <stdio.h>
#include <stdlib.h>

/* ---- Spellings ---- */

/* GPT-2's alphabet keeps printable bytes, and numbers the others from U+0100. */
static uint32_t letter_of_byte(uint8_t byte) {
  if (byte <= ' ') return 0x100 + byte;
  if (byte >= 0x7F && byte <= 0xA0) return 0x121 + byte - 0x7F;
  return byte == 0xAD ? 0x143 : byte;
}

/* -1 if the letter is not in that alphabet. */
static int byte_of_letter(uint32_t letter) {
  if (letter < 0x100) return letter_of_byte((uint8_t)letter) == letter ? (int)letter : -1;
  if (letter <= 0x120) return (int)letter - 0x100;
  if (letter <= 0x142) return (int)letter - 0x121 + 0x7F;
  return letter == 0x143 ? 0xAD : -1;
}

/* Writes the text that a token stands for, and returns its length: 0 if no text can give it. */
static size_t text_of(const vocabulary *self, uint32_t id, uint8_t text[SPELLING_LIMIT]) {
  slice spelled = vocabulary_spelling(self, id);
  size_t length = 0;
  for (size_t at = 0; at < spelled.length;) {
    character next = character_at(spelled, at);
    if (self->byte_level) {
      int byte = byte_of_letter(next.code);
      if (byte < 0) return 0;
      text[length++] = (uint8_t)byte;
    } else if (next.code == ' ') {
      return 0;
    } else if (next.code == 0x2581) {
      text[length++] = ' ';
    } else {
      for (size_t i = 0; i < next.length; i++) text[length++] = spelled.bytes[at + i];
    }
    at += next.length;
  }
  return length;
}

static uint32_t hash_tag(uint64_t hash) { return (uint32_t)(hash >> 32) & ~(uint32_t)TOKEN_LIMIT; }

/* The slot that holds the spelling, or the empty one where it belongs. */
static uint32_t *spelling_slot(const vocabulary *self, slice spelled, uint64_t hash) {
  for (size_t at = hash;; at++) {
    uint32_t *slot = &self->by_spelling[at & self->spelling_mask];
    uint32_t id = (*slot ^ hash_tag(hash)) - 1;
    if (!*slot || (id < TOKEN_LIMIT && slice_equals(vocabulary_spelling(self, id), spelled)))
      return slot;
  }
}

uint32_t vocabulary_find(const vocabulary *self, slice spelled) {
  return (*spelling_slot(self, spelled, slice_hash(spelled)) - 1) & TOKEN_LIMIT;
}

static uint32_t find_text(const vocabulary *self, slice text) {
  uint8_t spelled[3 * SPELLING_LIMIT];
  size_t length = 0;
  for (size_t i = 0; i < text.length; i++) {
    uint8_t byte = text.bytes[i];
    uint32_t letter = letter_of_byte(byte);
    if (self->byte_level && letter >= 0x80) {
      length += character_write(letter, spelled + length);
    } else if (byte == ' ') {
      for (size_t j = 0; j < 3; j++) spelled[length++] = SPACE_MARK[j];
    } else {
      spelled[length++] = byte;
    }
  }
  return vocabulary_find(self, (slice){spelled, length});
}

static size_t filter_byte(uint64_t hash) { return hash >> (64 - WORD_FILTER_BITS + 3); }
static uint8_t filter_bits(uint64_t hash) {
  return (uint8_t)(1 << (hash & 7) | 1 << (hash >> 3 & 7));
}

uint32_t vocabulary_whole_word(const vocabulary *self, slice word) {
  if (!self->whole_words || word.length > self->longest) return NO_TOKEN;
  uint64_t hash = slice_hash(word);
  return filter_bits(hash) & ~self->word_filter[filter_byte(hash)] ? NO_TOKEN
                                                                   : find_text(self, word);
}

/* ---- Reading ---- */

bool vocabulary_add_token(vocabulary *self, slice spelled, uint64_t id, char *error) {
  if (id >= TOKEN_LIMIT) return UNSUPPORTED(error, "a token id above %d", TOKEN_LIMIT - 1);
  if (spelled.length > SPELLING_LIMIT)
    return UNSUPPORTED(error, "a token of more than %d bytes", SPELLING_LIMIT);
  if (self->letters.count > INT32_MAX) return UNSUPPORTED(error, "a vocabulary over %d GB", 2);
  while (self->spellings.count <= id)
    if (!PUSH(self->spellings, (spelling){0})) return FAILED(error, OUT_OF_MEMORY);
  if (self->spellings.items[id].length)
    return DAMAGED(error, "two tokens have the id %u", (unsigned)id);
  self->spellings.items[id] = (spelling){(uint32_t)self->letters.count, (uint32_t)spelled.length};
  self->token_count++;
  return append(&self->letters, spelled) || FAILED(error, OUT_OF_MEMORY);
}

bool vocabulary_index(vocabulary *self, char *error) {
  if (!self->letters.count) return DAMAGED(error, "%s", "it has no tokens");
  size_t slots = 16;
  while (slots < 2 * self->token_count) slots *= 2;
  self->spelling_mask = slots - 1;
  if (!(self->by_spelling = calloc(slots, sizeof *self->by_spelling)))
    return FAILED(error, OUT_OF_MEMORY);
  for (uint32_t id = 0; id < self->spellings.count; id++) {
    slice spelled = vocabulary_spelling(self, id);
    if (!spelled.length) continue;
    uint64_t hash = slice_hash(spelled);
    uint32_t *slot = spelling_slot(self, spelled, hash);
    self->has_twins |= *slot;
    *slot = hash_tag(hash) | (id + 1);
  }
  return true;
}

/* A merge mostly makes the same token as the one before it, or the next. */
static uint32_t find_merged(const vocabulary *self, slice spelled) {
  uint32_t last = self->merged.count ? self->merged.items[self->merged.count - 1] : 0;
  for (uint32_t id = last; !self->has_twins && id < lesser(last + 2, self->spellings.count); id++)
    if (slice_equals(vocabulary_spelling(self, id), spelled)) return id;
  return vocabulary_find(self, spelled);
}

bool vocabulary_add_merge(vocabulary *self, slice left, slice right, char *error) {
  if (self->merges.count == NO_RANK)
    return UNSUPPORTED(error, "a list of more than %d merges", NO_RANK);
  uint32_t first = vocabulary_find(self, left), second = vocabulary_find(self, right);
  uint32_t merged = NO_TOKEN;
  if (first != NO_TOKEN && second != NO_TOKEN) {
    uint8_t joined[2 * SPELLING_LIMIT];
    memcpy(joined, left.bytes, left.length);
    memcpy(joined + left.length, right.bytes, right.length);
    merged = find_merged(self, (slice){joined, left.length + right.length});
  }
  if (merged == NO_TOKEN)
    return DAMAGED(error, "the merge of '%.*s' and '%.*s' needs a token that it lacks", SHOWN(left),
                   SHOWN(right));
  uint64_t entry = pair_key(first, second) | self->merges.count;
  return (PUSH(self->merges, entry) && PUSH(self->merged, merged)) || FAILED(error, OUT_OF_MEMORY);
}

bool vocabulary_add_merge_line(vocabulary *self, slice line, char *error) {
  size_t space = 0;
  while (space < line.length && line.bytes[space] != ' ') space++;
  if (space == line.length) return DAMAGED(error, "the merge '%.*s' is no pair", SHOWN(line));
  return vocabulary_add_merge(self, slice_between(line, 0, space),
                              slice_between(line, space + 1, line.length), error);
}

/* ---- The encoder's tables ---- */

/* A token's first or last character, with the outermost byte in the low bits. */
typedef struct {
  uint32_t head, tail;
} token_edges;
enum { FRAGMENT = 0x1FFFFF };

static token_edges edges_of(slice text) {
  size_t last = character_before(text, text.length);
  character head = character_at(text, 0), tail = character_at(text, last);
  if (head.length == 1 && text.bytes[0] >= 0x80) head.code = FRAGMENT;
  if (tail.length == 1 && text.bytes[last] >= 0x80) tail.code = FRAGMENT;
  return (token_edges){head.code << 8 | text.bytes[0],
                       tail.code << 8 | text.bytes[text.length - 1]};
}

static void measure_tokens(vocabulary *self, token_edges *edges) {
  for (uint32_t id = 0; id < self->spellings.count; id++) {
    uint8_t bytes[SPELLING_LIMIT];
    slice text = {bytes, text_of(self, id, bytes)};
    if (!text.length) continue;
    self->lengths[id] = (uint16_t)text.length;
    if (text.length > self->longest) self->longest = text.length;
    edges[id] = edges_of(text);
    if (self->whole_words) {
      uint64_t hash = slice_hash(text);
      self->word_filter[filter_byte(hash)] |= filter_bits(hash);
    }
    character first = character_at(text, 0);
    if (self->character_tokens && first.length == text.length)
      self->character_tokens[first.code] = id + 1;
  }
}

static bool find_byte_tokens(vocabulary *self, char *error) {
  for (unsigned value = 0; value < 0xF5; value++) {
    if (value == 0xC0 || value == 0xC1) continue; /* UTF-8 has no use for these, or any above. */
    uint8_t byte = (uint8_t)value;
    uint32_t id = NO_TOKEN;
    char fallback[8];
    snprintf(fallback, sizeof fallback, "<0x%02X>", value);
    if (self->byte_level || byte < 0x80) id = find_text(self, (slice){&byte, 1});
    if (!self->byte_level && id == NO_TOKEN) {
      if (byte != ' ') id = vocabulary_find(self, slice_of(fallback));
      if (id == NO_TOKEN)
        return UNSUPPORTED(error, "byte fallback with no token for the byte 0x%02X", value);
      self->lengths[id] = 1;
    }
    self->byte_tokens[byte] = id;
    self->lacks_bytes |= id == NO_TOKEN;
  }
  return !(self->lacks_bytes && self->whole_words) ||
         UNSUPPORTED(error, "a vocabulary that lacks bytes and has %s", "ignore_merges");
}

static void note_junction(vocabulary *self, uint32_t tail, uint32_t head) {
  bool whole = tail >> 8 != FRAGMENT && head >> 8 != FRAGMENT;
  self->byte_junctions[(tail & 0xFF) << 8 | (head & 0xFF)] |=
      whole ? JOINS_CHARACTERS : JOINS_FRAGMENTS;
  uint32_t bit = junction_bit(tail >> 8, head >> 8);
  if (whole) self->junctions[bit >> 3] |= 1 << (bit & 7);
}

static bool index_merges(vocabulary *self, const token_edges *edges, uint32_t *first_uses,
                         char *error) {
  memset(first_uses, 0xFF, self->spellings.count * sizeof *first_uses);
  characters_start(&self->characters);
  for (size_t i = 0; i < LENGTH_OF(self->byte_pair_ranks); i++) self->byte_pair_ranks[i] = NO_RANK;
  for (uint32_t rank = 0; rank < self->merges.count; rank++) {
    uint64_t pair = self->merges.items[rank] >> RANK_BITS;
    size_t first = pair >> ID_BITS, second = pair & TOKEN_LIMIT;
    size_t left = self->lengths[first], right = self->lengths[second];
    if (!left || !right) continue;
    if (left + right != self->lengths[self->merged.items[rank]])
      return UNSUPPORTED(error, "a merge of %s", "byte-fallback tokens or broken characters");

    uint32_t tail = edges[first].tail, head = edges[second].head;
    note_junction(self, tail, head);
    characters_note_merge(&self->characters, rank, (uint8_t)tail, (uint8_t)head,
                          tail >> 8 == FRAGMENT, head >> 8 == FRAGMENT);
    first_uses[first] = (uint32_t)lesser(first_uses[first], rank);
    first_uses[second] = (uint32_t)lesser(first_uses[second], rank);
    if (left + right == 2) self->byte_pair_ranks[(tail & 0xFF) << 8 | (head & 0xFF)] = rank;
  }
  return pairs_build(&self->pairs, self->merges.items, self->merges.count, error);
}

bool vocabulary_finish(vocabulary *self, char *error) {
  self->lengths = calloc(self->spellings.count, sizeof *self->lengths);
  if (!self->byte_level) self->character_tokens = calloc(CODE_LIMIT, sizeof(uint32_t));
  token_edges *edges = calloc(self->spellings.count, sizeof *edges);
  uint32_t *first_uses = calloc(self->spellings.count, sizeof *first_uses);
  bool ok =
      (self->lengths && edges && first_uses && (self->byte_level || self->character_tokens)) ||
      FAILED(error, OUT_OF_MEMORY);
  if (ok) measure_tokens(self, edges);
  ok = ok && find_byte_tokens(self, error) && index_merges(self, edges, first_uses, error);
  if (ok && self->byte_level) characters_finish(&self->characters, self, first_uses);
  free(first_uses);
  free(edges);
  free(self->merges.items);
  self->merges.items = NULL;
  return ok;
}

void vocabulary_free(vocabulary *self) {
  free(self->letters.items);
  free(self->spellings.items);
  free(self->by_spelling);
  free(self->merges.items);
  free(self->merged.items);
  pairs_free(&self->pairs);
  free(self->lengths);
  free(self->character_tokens);
}
