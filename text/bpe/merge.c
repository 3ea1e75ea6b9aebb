#include "merge.h"

#include <stdlib.h>

enum { FIRST_WINDOW = 2048, NEVER = NO_RANK << SHORT_BITS };

/* The token that a character beyond ASCII starts as, or NO_TOKEN if it starts as bytes. */
ALWAYS_INLINE uint32_t character_token(const vocabulary *tokens, slice text, size_t at,
                                       character next) {
  if (tokens->byte_level) {
    uint32_t rank = character_rank(&tokens->characters, text, at, next);
    return rank == NO_RANK ? NO_TOKEN : tokens->merged.items[rank];
  }
  uint32_t known = tokens->character_tokens[next.code];
  return known && tokens->lengths[known - 1] == next.length ? known - 1 : NO_TOKEN;
}

/* The tokens that the merges start from. */
ALWAYS_INLINE size_t first_symbols(const vocabulary *tokens, slice text, uint32_t *ids) {
  size_t count = 0;
  for (size_t at = 0; at < text.length;) {
    if (text.bytes[at] >= 0xC0) {
      character next = character_at(text, at);
      if ((ids[count] = character_token(tokens, text, at, next)) != NO_TOKEN) {
        count++;
        at += next.length;
        continue;
      }
    }
    ids[count] = tokens->byte_tokens[text.bytes[at++]];
    count += ids[count] != NO_TOKEN;
  }
  return count;
}

/* ---- Short texts: a scan for the best pair before each merge ---- */

/* A pair whose rank is on its way from memory. */
typedef struct {
  uint64_t key;
  const uint64_t *slot;
  uint32_t *pair;
  uint32_t place;
} new_pair;

ALWAYS_INLINE new_pair ask_rank(const pair_table *table, short_merge *job, uint32_t left,
                                uint32_t right) {
  uint64_t key = pair_key(job->ids[left], job->ids[right]);
  const uint64_t *slot = pair_slot(table, key);
  __builtin_prefetch(slot);
  return (new_pair){key, slot, &job->pairs[left], left};
}

ALWAYS_INLINE void take_ranks(const new_pair *asked, size_t count) {
  for (size_t i = 0; i < count; i++)
    *asked[i].pair = rank_in_slot(asked[i].slot, asked[i].key) << SHORT_BITS | asked[i].place;
}

/* Returns the OR of their numbers of symbols. */
ALWAYS_INLINE size_t start_short(const vocabulary *tokens, const slice *texts, size_t count,
                                 short_merge *jobs) {
  const pair_table table = tokens->pairs;
  new_pair asked[2 * SHORT_PLACES];
  size_t asked_count = 0, lengths = 0;
  for (short_merge *job = jobs; job < jobs + count; job++) {
    const slice text = *texts++;
    for (size_t i = 0; i < SHORT_PLACES; i++) job->pairs[i] = NEVER;
    size_t length = first_symbols(tokens, text, job->ids + 1);
    lengths |= length;
    job->ids[0] = job->ids[length + 1] = NO_TOKEN;
    job->alive = UINT64_MAX >> (SHORT_LIMIT - length);
    if (length == text.length) {
      for (uint32_t i = 1; i < length; i++)
        job->pairs[i] =
            tokens->byte_pair_ranks[text.bytes[i - 1] << 8 | text.bytes[i]] << SHORT_BITS | i;
      continue;
    }
    for (uint32_t i = 1; i < length; i++) asked[asked_count++] = ask_rank(&table, job, i, i + 1);
    if (asked_count <= SHORT_PLACES) continue;
    take_ranks(asked, asked_count);
    asked_count = 0;
  }
  take_ranks(asked, asked_count);
  return lengths;
}

ALWAYS_INLINE uint32_t best_pair(const short_merge *job, size_t width) {
  uint32_t best = NEVER;
  for (size_t i = 0; i < width; i++) best = job->pairs[i] < best ? job->pairs[i] : best;
  return best;
}

ALWAYS_INLINE void merge_rounds(const vocabulary *tokens, size_t count, size_t width,
                                short_merge *results) {
  const pair_table table = tokens->pairs;
  const uint32_t *merged = tokens->merged.items;
  short_merge *jobs[MERGE_GROUP];
  uint32_t bests[MERGE_GROUP];
  new_pair made[2 * MERGE_GROUP];
  for (size_t i = 0; i < count; i++) jobs[i] = &results[i];
  while (count) {
    size_t going = 0;
    for (size_t i = 0; i < count; i++) {
      uint32_t best = bests[going] = best_pair(jobs[going] = jobs[i], width);
      __builtin_prefetch(merged + (best < NEVER ? best >> SHORT_BITS : 0));
      going += best < NEVER;
    }
    count = going;
    for (size_t i = 0; i < count; i++) {
      short_merge *job = jobs[i];
      uint32_t at = bests[i] % SHORT_PLACES;
      uint64_t before = job->alive & (((uint64_t)1 << at) - 1),
               after = job->alive & ~(uint64_t)1 << at;
      job->ids[at] = merged[bests[i] >> SHORT_BITS];
      job->pairs[__builtin_ctzll(after)] = NEVER;
      job->alive ^= after & -after;
      made[2 * i] = ask_rank(&table, job, 63 - __builtin_clzll(before), at);
      made[2 * i + 1] = ask_rank(&table, job, at, __builtin_ctzll(after & (after - 1)));
    }
    take_ranks(made, 2 * count);
  }
}

CLONED void merge_short(const vocabulary *tokens, const slice *texts, size_t count,
                        short_merge *results) {
  size_t lengths = start_short(tokens, texts, count, results);
  /* A constant width lets the compiler unroll the scan into vector instructions. */
  if (lengths < 16)
    merge_rounds(tokens, count, 16, results);
  else if (lengths < 32)
    merge_rounds(tokens, count, 32, results);
  else
    merge_rounds(tokens, count, SHORT_PLACES, results);
}

/* ---- Long texts: a heap of pairs ---- */

static uint64_t pop_best(merger *self) {
  uint64_t *heap = self->heap.items, best = heap[0];
  size_t count = --self->heap.count, at = 0;
  for (size_t child = 1; child < count; child = 2 * at + 1) {
    child += heap[child + 1] < heap[child];
    if (heap[count] <= heap[child]) break;
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = heap[count];
  return best;
}

static void queue_pair(merger *self, const vocabulary *tokens, uint32_t place) {
  symbol *symbols = self->symbols.items, *left = &symbols[place];
  left->rank = pair_rank(&tokens->pairs, left->id, symbols[left->next].id);
  if (left->rank == NO_RANK) return;
  uint64_t *heap = self->heap.items, entry = (uint64_t)left->rank << 32 | place;
  size_t at = self->heap.count++;
  for (; at && heap[(at - 1) / 2] > entry; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
  heap[at] = entry;
}

/* Keeps the pairs in a heap, and the symbols in a list between two that never merge. */
static size_t merge_by_heap(merger *self, const vocabulary *tokens, slice text, uint32_t *ids) {
  size_t count = first_symbols(tokens, text, ids);
  if (!RESERVE(self->symbols, count + 2) || !RESERVE(self->heap, 2 * count)) return 0;
  symbol *symbols = self->symbols.items;
  for (uint32_t i = 0; i <= count + 1; i++)
    symbols[i] = (symbol){i && i <= count ? ids[i - 1] : NO_TOKEN, NO_RANK, i - 1, i + 1};
  for (uint32_t i = 1; i < count; i++) queue_pair(self, tokens, i);
  while (self->heap.count) {
    uint64_t best = pop_best(self);
    uint32_t place = (uint32_t)best;
    symbol *left = &symbols[place], *right = &symbols[left->next];
    if (left->rank != best >> 32) continue;
    left->id = tokens->merged.items[left->rank];
    left->next = right->next;
    right->rank = NO_RANK;
    symbols[left->next].previous = place;
    queue_pair(self, tokens, left->previous);
    queue_pair(self, tokens, place);
  }
  size_t written = 0;
  for (uint32_t i = 1; i <= count; i = symbols[i].next) ids[written++] = symbols[i].id;
  return written;
}

enum { WINDOWS_DISAGREE = -1 };

/* A row of tokens is a text's encoding exactly when each two neighbours are the encoding of their
 * own text. So windows that overlap in one token, and agree on it, can be joined. Each window's
 * last quarter is left to the next, since what follows could change it. */
static ptrdiff_t merge_windows(merger *self, const vocabulary *tokens, slice text, size_t window,
                               uint32_t *ids) {
  uint32_t shared = NO_TOKEN;
  for (size_t start = 0, count = 0;;) {
    size_t end = lesser(start + window, text.length);
    size_t written = merge_by_heap(self, tokens, slice_between(text, start, end), ids + count);
    if (!written) return 0;
    if (start && ids[count] != shared) return WINDOWS_DISAGREE;
    count += written;
    if (end == text.length) return (ptrdiff_t)count;
    size_t settled = end - window / 4;
    for (start = end; start > settled;) start -= tokens->lengths[shared = ids[--count]];
  }
}

bool merge_long(merger *self, const vocabulary *tokens, slice text, number_array *ids) {
  if (vocabulary_drops_bytes(tokens, text)) {
    self->kept.count = 0;
    for (size_t i = 0; i < text.length; i++)
      if (tokens->byte_tokens[text.bytes[i]] != NO_TOKEN && !PUSH(self->kept, text.bytes[i]))
        return false;
    if (!(text = slice_of_array(&self->kept)).length) return true;
  }
  if (!RESERVE(*ids, text.length)) return false;
  ptrdiff_t count = WINDOWS_DISAGREE;
  for (size_t window = FIRST_WINDOW + 8 * tokens->longest; count == WINDOWS_DISAGREE; window *= 4)
    count = merge_windows(self, tokens, text, window, ids->items + ids->count);
  ids->count += (size_t)count;
  return count;
}

void merger_free(merger *self) {
  free(self->kept.items);
  free(self->symbols.items);
  free(self->heap.items);
}
