/* Words go through each step in batches, and each step asks memory for what the next will need. */
#include "words.h"

#include "merge.h"

#include <stdlib.h>

enum {
  FIRST_LINES = 1 << 9, /* Clearing the full cache would take longer than a short text does. */
  CACHE_LINES = 1 << 17,
  SPILL_LIMIT = 1 << 21,
  QUEUE_SIZE = 1024,
  INLINE_BYTES = 15,
  INLINE_IDS = 4,
  UNCUT_BYTES = 30,
  COPY_STEP = 8,
  CACHED_BYTES = 127,
};

/* The top byte is the length. Below it lies a short text itself, or the hash of a longer one. */
typedef struct {
  uint64_t low, high;
} cache_key;

/* Marks a part of a word, which unlike a word is never looked up whole in the vocabulary. */
#define KEY_PART ((uint64_t)1 << 63)

/* Above the first id lies their count, or else one of these. */
enum { STATE_SHIFT = 24, SPILLED = INLINE_IDS + 1, AWAITED };

typedef union {
  uint32_t ids[INLINE_IDS];
  struct {
    uint32_t state;
    uint32_t place; /* Of the ids in the spill, or of the awaited word in the queue. */
    uint32_t count; /* A long word's text follows this many ids. */
  };
} answer;

typedef struct {
  cache_key key;
  answer value;
} cache_entry;

typedef struct {
  cache_entry newer, older;
} cache_line;

struct word_encoder {
  cache_line *cache;
  size_t line_count, words_learnt;
  short_merge merges[MERGE_GROUP];
  const vocabulary *tokens;
  number_array spill; /* What does not fit in a cache entry. */
  merger merger;

  slice text;
  number_array *ids;
  size_t queued;
  struct queued_word {
    cache_key key;
    uint32_t line, start;
  } queue[QUEUE_SIZE];
  answer answers[QUEUE_SIZE];
};

word_encoder *words_new(const vocabulary *tokens) {
  word_encoder *self = calloc(1, sizeof *self);
  if (!self) return NULL;
  self->tokens = tokens;
  self->line_count = FIRST_LINES;
  if ((self->cache = table_new(self->line_count * sizeof *self->cache))) return self;
  free(self);
  return NULL;
}

void words_free(word_encoder *self) {
  if (!self) return;
  free(self->spill.items);
  merger_free(&self->merger);
  table_free(self->cache, self->line_count * sizeof *self->cache);
  free(self);
}

/* ---- The cache ---- */

ALWAYS_INLINE unsigned state_of(answer value) { return value.state >> STATE_SHIFT; }

ALWAYS_INLINE answer answer_in(unsigned state, size_t place, size_t count) {
  return (answer){{state << STATE_SHIFT, (uint32_t)place, (uint32_t)count}};
}

ALWAYS_INLINE bool same_key(cache_key a, cache_key b) {
  return !((a.low ^ b.low) | (a.high ^ b.high));
}

ALWAYS_INLINE slice word_at(const word_encoder *self, size_t index) {
  const struct queued_word *word = &self->queue[index];
  return (slice){self->text.bytes + word->start, word->key.high >> 56 & CACHED_BYTES};
}

/* The entry that holds a queued word's key, if either does. */
ALWAYS_INLINE cache_entry *entry_for(word_encoder *self, size_t index) {
  cache_line *line = &self->cache[self->queue[index].line];
  return (cache_entry *)line + same_key(line->older.key, self->queue[index].key);
}

ALWAYS_INLINE bool holds_word(word_encoder *self, const cache_entry *entry, size_t index) {
  if (!same_key(entry->key, self->queue[index].key)) return false;
  slice word = word_at(self, index);
  answer value = entry->value;
  return word.length <= INLINE_BYTES ||
         !memcmp(state_of(value) == AWAITED
                     ? word_at(self, value.place).bytes
                     : (const uint8_t *)(self->spill.items + value.place + value.count),
                 word.bytes, word.length);
}

static void forget_all(word_encoder *self) {
  memset(self->cache, 0, self->line_count * sizeof *self->cache);
  self->spill.count = 0;
}

ALWAYS_INLINE uint32_t line_of(cache_key key, size_t line_count) {
  return mix(key.low, key.high) & (line_count - 1);
}

static void move_entry(cache_line *cache, cache_entry entry) {
  if (!entry.key.high) return;
  cache_line *line = &cache[line_of(entry.key, CACHE_LINES)];
  line->older = line->newer;
  line->newer = entry;
}

/* The queue must be empty. Without the memory, the small cache goes on serving. */
static void grow_cache(word_encoder *self) {
  cache_line *cache = table_new(CACHE_LINES * sizeof *cache);
  if (!cache) return;
  for (size_t i = 0; i < self->line_count; i++) {
    move_entry(cache, self->cache[i].older);
    move_entry(cache, self->cache[i].newer);
  }
  table_free(self->cache, self->line_count * sizeof *cache);
  self->cache = cache;
  self->line_count = CACHE_LINES;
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
        (answer){{(ids[0] & TOKEN_LIMIT) | (uint32_t)count << STATE_SHIFT, ids[1], ids[2], ids[3]}};
  }
  self->answers[index] = value;
  cache_line *line = &self->cache[self->queue[index].line];
  if (state_of(line->newer.value) == AWAITED && line->newer.value.place == index)
    line->newer.value = value;
  else if (state_of(line->older.value) == AWAITED && line->older.value.place == index)
    line->older.value = value;
}

/* ---- A batch ---- */

typedef struct {
  size_t count;
  uint16_t indices[QUEUE_SIZE];
} word_list;

/* Answers the short words that the cache knows, and lists the rest. */
ALWAYS_INLINE void answer_known(word_encoder *self, word_list *rest) {
  size_t count = 0;
  for (size_t i = 0, queued = self->queued; i < queued; i++) {
    const cache_entry *entry = entry_for(self, i);
    self->answers[i] = entry->value;
    rest->indices[count] = (uint16_t)i;
    bool known = same_key(entry->key, self->queue[i].key),
         fits = state_of(entry->value) <= INLINE_IDS;
    count += !(known & fits);
  }
  rest->count = count;
  for (size_t i = 0; i < count; i++) {
    answer value = self->answers[rest->indices[i]];
    __builtin_prefetch(self->spill.items + (state_of(value) == SPILLED ? value.place : 0));
  }
}

/* Keeps in the list only the new words, each once. */
ALWAYS_INLINE void keep_new(word_encoder *self, word_list *list) {
  size_t kept = 0;
  for (size_t i = 0; i < list->count; i++) {
    uint16_t index = list->indices[i];
    const cache_entry *entry = entry_for(self, index);
    if (holds_word(self, entry, index)) {
      self->answers[index] = entry->value;
      continue;
    }
    cache_line *line = &self->cache[self->queue[index].line];
    line->older = line->newer;
    line->newer = (cache_entry){self->queue[index].key, answer_in(AWAITED, index, 0)};
    list->indices[kept++] = index;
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
  for (size_t i = 0, queued = self->queued; i < queued; i++) {
    const answer *value = &self->answers[i];
    if (!LIKELY(state_of(*value) <= INLINE_IDS)) {
      if (state_of(*value) == AWAITED) value = &self->answers[value->place];
      if (state_of(*value) == SPILLED) {
        const uint32_t *spilled = self->spill.items + value->place;
        for (size_t done = 0; done < value->count; done += COPY_STEP)
          memcpy(ids + done, spilled + done, COPY_STEP * sizeof *ids);
        ids += value->count;
        continue;
      }
    }
    uint32_t first = value->state;
    memcpy(ids, value->ids, sizeof value->ids);
    *ids = first & TOKEN_LIMIT;
    ids += first >> STATE_SHIFT;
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
  self->words_learnt += list.count;
  if (self->line_count < CACHE_LINES && self->words_learnt > self->line_count) grow_cache(self);
  return true;
}

/* ---- Filling the queue ---- */

/* Reads 16 bytes, whatever the length. */
ALWAYS_INLINE cache_key short_key(const uint8_t *bytes, size_t length) {
  static const uint64_t ones[4] = {UINT64_MAX, UINT64_MAX};
  cache_key key, mask;
  memcpy(&key, bytes, sizeof key);
  memcpy(&mask, (const uint8_t *)ones + sizeof mask - length, sizeof mask);
  return (cache_key){key.low & mask.low, (key.high & mask.high) | (uint64_t)length << 56};
}

ALWAYS_INLINE struct queued_word ask_cache(const cache_line *cache, size_t line_count,
                                           cache_key key, size_t start) {
  uint32_t line = line_of(key, line_count);
  __builtin_prefetch(&cache[line]);
  return (struct queued_word){key, line, (uint32_t)start};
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
  self->queue[self->queued++] = ask_cache(self->cache, self->line_count, key, start);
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
  for (size_t at = start + before.length; at < end; at += before.length) {
    character after = character_at(self->text, at);
    if (!vocabulary_may_join(tokens, self->text.bytes + at, before.code, after.code)) {
      if (!enqueue(self, start, at, mark)) return false;
      start = at;
    }
    before = after;
  }
  return enqueue(self, start, end, mark);
}

CLONED bool words_encode(word_encoder *self, slice text, const uint32_t *cuts, size_t count,
                         number_array *ids) {
  self->text = text;
  self->ids = ids;
  self->queued = 0;
  size_t readable = count;
  while (readable && cuts[readable - 1] + sizeof(cache_key) > text.length) readable--;
  for (size_t i = 0; i < count; i++) {
    size_t queued = self->queued, stop = lesser(readable, i + QUEUE_SIZE - queued);
    const cache_line *cache = self->cache;
    const size_t line_count = self->line_count;
    for (size_t length; i < stop && LIKELY((length = cuts[i + 1] - cuts[i]) <= INLINE_BYTES); i++)
      self->queue[queued++] =
          ask_cache(cache, line_count, short_key(text.bytes + cuts[i], length), cuts[i]);
    self->queued = queued;
    if (i < count && !enqueue_word(self, cuts[i], cuts[i + 1])) return false;
  }
  return flush(self);
}
