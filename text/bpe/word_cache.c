#include "word_cache.h"

/* Clearing the full cache would take longer than a small corpus does. */
enum { FIRST_LINES = 1 << 9, GROWTH = 4, MOST_LINES = 1 << 17 };

static size_t size_of(const word_cache *self) { return self->line_count * sizeof *self->lines; }

bool cache_start(word_cache *self) {
  *self = (word_cache){.line_count = FIRST_LINES};
  return (self->lines = table_new(size_of(self)));
}

static void move_entry(word_cache *to, const cache_entry *entry) {
  if (!entry->key.high) return;
  cache_line *line = line_of(*to, entry->key);
  line->older = line->newer;
  line->newer = *entry;
}

void cache_grow_if_crowded(word_cache *self) {
  if (self->line_count == MOST_LINES || self->learnt <= self->line_count) return;
  word_cache grown = {.line_count = GROWTH * self->line_count};
  if (!(grown.lines = table_new(size_of(&grown)))) return;
  for (size_t i = 0; i < self->line_count; i++) {
    move_entry(&grown, &self->lines[i].older);
    move_entry(&grown, &self->lines[i].newer);
  }
  cache_free(self);
  *self = grown;
}

void cache_clear(word_cache *self) { memset(self->lines, 0, size_of(self)); }
void cache_free(word_cache *self) { table_free(self->lines, size_of(self)); }
