/* Words go through each step in batches, and each step asks memory for what the next will need. */
#include "words.h"

#include "merge.h"
#include "word_cache.h"

#include <stdlib.h>

enum { SPILL_LIMIT = 1 << 21, QUEUE_SIZE = 2048, UNCUT_BYTES = 30, CUT_BATCH = 64, COPY_STEP = 8 };

typedef struct {
  cache_key key;
  cache_line *line;
  const uint8_t *bytes;
} queued_word;

struct word_encoder {
  word_cache cache;
  short_merge merges[MERGE_GROUP];
  const vocabulary *tokens;
  number_array spill; /* What does not fit in a cache entry. */
  merger merger;

  slice text;
  number_array *ids;
  size_t queued;
  queued_word queue[QUEUE_SIZE];
  answer answers[QUEUE_SIZE];
};

word_encoder *words_new(const vocabulary *tokens) {
  word_encoder *self = calloc(1, sizeof *self);
  if (!self) return NULL;
  self->tokens = tokens;
  if (cache_start(&self->cache)) return self;
  free(self);
  return NULL;
}

void words_free(word_encoder *self) {
  if (!self) return;
  free(self->spill.items);
  merger_free(&self->merger);
  cache_free(&self->cache);
  free(self);
}

/* ---- One word ---- */

ALWAYS_INLINE slice word_at(const word_encoder *self, size_t index) {
  const queued_word *word = &self->queue[index];
  return (slice){word->bytes, word->key.high >> 56 & CACHED_BYTES};
}

ALWAYS_INLINE bool holds_word(word_encoder *self, const cache_entry *entry, size_t index) {
  if (key_difference(&entry->key, &self->queue[index].key)) return false;
  slice word = word_at(self, index);
  const answer *value = &entry->value;
  return word.length <= INLINE_BYTES ||
         !memcmp(state_of(value) == AWAITED
                     ? word_at(self, value->place).bytes
                     : (const uint8_t *)(self->spill.items + value->place + value->count),
                 word.bytes, word.length);
}

static void forget_all(word_encoder *self) {
  cache_clear(&self->cache);
  self->spill.count = 0;
}

/* Where a new word's ids are written. */
static uint32_t *spill_end(word_encoder *self) { return self->spill.items + self->spill.count; }

/* Answers a new word with the `count` ids at the end of the spill. */
ALWAYS_INLINE void settle(word_encoder *self, size_t index, size_t count) {
  slice word = word_at(self, index);
  /* Nearly every word that is a token merges into it, which costs less than looking it up. */
  if (count > 1 && !(self->queue[index].key.high & KEY_PART)) {
    uint32_t whole = vocabulary_whole_word(self->tokens, word);
    if (whole != NO_TOKEN) *spill_end(self) = whole, count = 1;
  }
  answer value = answer_in(SPILLED, self->spill.count, count);
  if (word.length > INLINE_BYTES) {
    memcpy(spill_end(self) + count, word.bytes, word.length);
    self->spill.count += count + (word.length + 3) / 4;
  } else if (count > INLINE_IDS) {
    self->spill.count += count;
  } else {
    const uint32_t *ids = spill_end(self);
    value =
        (answer){{ids[0], ids[1], ids[2], (ids[3] & TOKEN_LIMIT) | (uint32_t)count << STATE_SHIFT}};
  }
  self->answers[index] = value;
  cache_line *line = self->queue[index].line;
  if (state_of(&line->newer.value) == AWAITED && line->newer.value.place == index)
    line->newer.value = value;
  else if (state_of(&line->older.value) == AWAITED && line->older.value.place == index)
    line->older.value = value;
}

/* ---- A batch ---- */

typedef struct {
  size_t count;
  uint16_t indices[QUEUE_SIZE];
} word_list;

/* Answers the short words that come first in their lines, and lists the rest. */
ALWAYS_INLINE void answer_known(word_encoder *self, word_list *rest) {
  size_t count = 0;
#pragma GCC unroll 2
  for (size_t i = 0, queued = self->queued; i < queued; i++) {
    const cache_entry *entry = &self->queue[i].line->newer;
    uint64_t doubt = key_difference(&entry->key, &self->queue[i].key) |
                     (entry->value.state & SPILLED << STATE_SHIFT);
    self->answers[i] = entry->value;
    rest->indices[count] = (uint16_t)i;
    count += doubt != 0;
  }
  rest->count = count;
  for (size_t i = 0; i < count; i++) {
    const answer *value = &self->answers[rest->indices[i]];
    __builtin_prefetch(self->spill.items + (state_of(value) == SPILLED ? value->place : 0));
  }
}

/* Keeps in the list only the new words, each once. */
ALWAYS_INLINE void keep_new(word_encoder *self, word_list *list) {
  size_t kept = 0;
  for (size_t i = 0; i < list->count; i++) {
    uint16_t index = list->indices[i];
    cache_line *line = self->queue[index].line;
    if (!holds_word(self, &line->newer, index)) {
      cache_entry entry = line->older;
      if (!holds_word(self, &line->older, index)) {
        entry = (cache_entry){self->queue[index].key, answer_in(AWAITED, index, 0)};
        list->indices[kept++] = index;
      }
      line->older = line->newer;
      line->newer = entry;
    }
    self->answers[index] = line->newer.value;
  }
  list->count = kept;
}

ALWAYS_INLINE bool answer_new(word_encoder *self, const word_list *list) {
  const vocabulary *tokens = self->tokens;
  slice texts[MERGE_GROUP];
  uint16_t indices[MERGE_GROUP];
  for (size_t next = 0; next < list->count;) {
    size_t count = 0;
    while (count < MERGE_GROUP && next < list->count) {
      uint16_t index = list->indices[next++];
      slice word = word_at(self, index);
      if (word.length > SHORT_LIMIT) {
        size_t before = self->spill.count;
        if (!merge_long(&self->merger, tokens, word, &self->spill)) return false;
        size_t written = self->spill.count - before;
        self->spill.count = before;
        settle(self, index, written);
      } else {
        indices[count] = index;
        texts[count++] = word;
      }
    }
    merge_short(tokens, texts, count, self->merges);
    for (size_t i = 0; i < count; i++)
      settle(self, indices[i], merge_collect(&self->merges[i], spill_end(self)));
  }
  return true;
}

ALWAYS_INLINE void write_answers(word_encoder *self) {
  uint32_t *ids = self->ids->items + self->ids->count;
#pragma GCC unroll 2
  for (size_t i = 0, queued = self->queued; i < queued; i++) {
    const answer *value = &self->answers[i];
    if (!LIKELY(state_of(value) <= INLINE_IDS)) {
      if (state_of(value) == AWAITED) value = &self->answers[value->place];
      if (state_of(value) == SPILLED) {
        const uint32_t *spilled = self->spill.items + value->place;
        for (size_t done = 0; done < value->count; done += COPY_STEP)
          memcpy(ids + done, spilled + done, COPY_STEP * sizeof *ids);
        ids += value->count;
        continue;
      }
    }
    const size_t count = state_of(value);
    const answer bare = {value->ids & TOKEN_LIMIT};
    memcpy(ids, &bare, sizeof bare);
    ids += count;
  }
  self->ids->count = (size_t)(ids - self->ids->items);
}

/* Encodes the queued words, which lie side by side in the text. */
CLONED static bool flush(word_encoder *self) {
  if (!self->queued) return true;
  slice last = word_at(self, self->queued - 1);
  size_t bytes = (size_t)(last.bytes + last.length - word_at(self, 0).bytes);
  if (self->spill.count > SPILL_LIMIT) forget_all(self);
  if (!RESERVE(*self->ids, bytes + COPY_STEP) || !RESERVE(self->spill, 2 * bytes + COPY_STEP))
    return false;
  word_list list;
  answer_known(self, &list);
  keep_new(self, &list);
  if (!answer_new(self, &list)) {
    forget_all(self); /* Some words are still awaited. */
    return false;
  }
  write_answers(self);
  self->queued = 0;
  self->cache.learnt += list.count;
  cache_grow_if_crowded(&self->cache);
  return true;
}

/* ---- Filling the queue ---- */

ALWAYS_INLINE queued_word ask_cache(word_cache cache, cache_key key, const uint8_t *bytes) {
  cache_line *line = line_of(cache, key);
  __builtin_prefetch(line);
  return (queued_word){key, line, bytes};
}

ALWAYS_INLINE bool enqueue(word_encoder *self, size_t start, size_t end, uint64_t mark) {
  slice word = slice_between(self->text, start, end);
  if (word.length > CACHED_BYTES)
    return flush(self) && merge_long(&self->merger, self->tokens, word, self->ids);
  if (self->queued == QUEUE_SIZE && !flush(self)) return false;
  cache_key key = {0, (uint64_t)word.length << 56};
  if (word.length > INLINE_BYTES)
    key.low = slice_hash(word);
  else if (start + sizeof key <= self->text.length)
    key = short_key(word.bytes, word.length);
  else
    memcpy(&key, word.bytes, word.length);
  key.high |= mark;
  self->queue[self->queued++] = ask_cache(self->cache, key, word.bytes);
  return true;
}

/* Cuts a long word where no merge can cross. A line of Chinese seldom comes twice, but such parts
 * of it do. */
ALWAYS_INLINE bool enqueue_word(word_encoder *self, size_t start, size_t end) {
  const vocabulary *tokens = self->tokens;
  slice word = slice_between(self->text, start, end);
  if (word.length <= UNCUT_BYTES || vocabulary_drops_bytes(tokens, word))
    return enqueue(self, start, end, 0);
  uint32_t whole = vocabulary_whole_word(tokens, word);
  if (whole != NO_TOKEN)
    return word.length <= CACHED_BYTES ? enqueue(self, start, end, 0)
                                       : flush(self) && PUSH(*self->ids, whole);
  uint64_t mark = tokens->whole_words ? KEY_PART : 0;
  character before = character_at(word, 0);
  for (size_t at = start + before.length; at < end;) {
    /* Where the cuts fall cannot be predicted, so they are listed first. */
    uint32_t cuts[CUT_BATCH] = {0};
    size_t count = 0;
    for (; at < end && count < CUT_BATCH; at += before.length) {
      character after = character_at(self->text, at);
      cuts[count] = (uint32_t)at;
      count += !vocabulary_may_join(tokens, self->text.bytes + at, before.code, after.code);
      before = after;
    }
    for (size_t i = 0; i < count; start = cuts[i++])
      if (!enqueue(self, start, cuts[i], mark)) return false;
  }
  return enqueue(self, start, end, mark);
}

/* Queues words up to the first long one, and returns their number. Each has 16 bytes to read. */
CLONED __attribute__((noinline)) static size_t enqueue_short(word_encoder *self,
                                                             const uint32_t *cuts, size_t most) {
  const word_cache cache = self->cache;
  const uint8_t *text = self->text.bytes;
  queued_word *queue = self->queue + self->queued;
  size_t count = 0;
#pragma GCC unroll 2
  for (; count < most; count++) {
    size_t start = cuts[count], length = cuts[count + 1] - start;
    if (!LIKELY(length <= INLINE_BYTES)) break;
    queue[count] = ask_cache(cache, short_key(text + start, length), text + start);
  }
  self->queued += count;
  return count;
}

CLONED bool words_encode(word_encoder *self, slice text, const uint32_t *cuts, size_t count,
                         number_array *ids) {
  self->text = text;
  self->ids = ids;
  self->queued = 0;
  size_t readable = count;
  while (readable && cuts[readable - 1] + sizeof(cache_key) > text.length) readable--;
  for (size_t i = 0; i < count; i++) {
    if (i < readable)
      i += enqueue_short(self, cuts + i, lesser(readable - i, QUEUE_SIZE - self->queued));
    if (i < count && !enqueue_word(self, cuts[i], cuts[i + 1])) return false;
  }
  return flush(self);
}
