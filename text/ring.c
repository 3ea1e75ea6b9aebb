#include "ring.h"
#include "common.h"

#include <stdlib.h>
#include <string.h>

flipmark_status flipmark_ring_new(flipmark_ring **ring) {
  TEXT_REQUIRE(ring);
  if (!(*ring = calloc(1, sizeof **ring))) return TEXT_FAIL_MEMORY();
  pthread_mutex_init(&(*ring)->lock, NULL);
  return FLIPMARK_OK;
}

flipmark_status flipmark_ring_load(const char *path, flipmark_ring **ring) {
  TEXT_TRY(flipmark_ring_new(ring));
  flipmark_status status = flipmark_ring_add_path(*ring, path);
  if (status) {
    flipmark_ring_free(*ring);
    *ring = NULL;
  }
  return status;
}

static flipmark_status check_unused(const flipmark_ring *ring) {
  if (!ring->is_in_use) return FLIPMARK_OK;
  return TEXT_FAIL(ARGUMENT, "this ring has a checker, so it cannot change; make another ring");
}

/* It takes the name, and any key that is owned, even on failure. */
static flipmark_status add(flipmark_ring *ring, ring_key entry) {
  if (entry.name && text_grow(&ring->keys, &ring->capacity, ring->count + 1, sizeof entry)) {
    entry.tokenizer = NO_TOKENIZER;
    ring->keys[ring->count++] = entry;
    return FLIPMARK_OK;
  }
  free(entry.name);
  flipmark_key_free(entry.owned);
  return TEXT_FAIL_MEMORY();
}

flipmark_status flipmark_ring_add_key(flipmark_ring *ring, const flipmark_key *key) {
  TEXT_REQUIRE(ring);
  TEXT_REQUIRE(key);
  TEXT_TRY(check_unused(ring));
  char *name = text_format("key %s", flipmark_key_describe(key)->id);
  return add(ring, (ring_key){.key = key, .name = name});
}

static flipmark_status add_file(void *ring, const char *path) {
  flipmark_key *key;
  TEXT_TRY(flipmark_key_load(path, &key));
  return add(ring, (ring_key){.key = key, .owned = key, .name = strdup(path)});
}

flipmark_status flipmark_ring_add_path(flipmark_ring *ring, const char *path) {
  TEXT_REQUIRE(ring);
  TEXT_REQUIRE(path);
  TEXT_TRY(check_unused(ring));
  return each_key_file(path, add_file, ring);
}

flipmark_status ring_take_tokenizer(flipmark_ring *ring, const char *name, host_tokenizer *opened) {
  ring_tokenizer entry = {strdup(name), opened};
  if (entry.name && text_grow(&ring->tokenizers, &ring->tokenizer_capacity,
                              ring->tokenizer_count + 1, sizeof entry)) {
    ring->tokenizers[ring->tokenizer_count++] = entry;
    return FLIPMARK_OK;
  }
  free(entry.name);
  if (opened) host_close_tokenizer(opened);
  return TEXT_FAIL_MEMORY();
}

/* Adds the name, unless the ring has it already. */
static flipmark_status find_tokenizer(flipmark_ring *ring, const char *name, size_t *index) {
  for (*index = 0; *index < ring->tokenizer_count; ++*index)
    if (strcmp(ring->tokenizers[*index].name, name) == 0) return FLIPMARK_OK;
  return ring_take_tokenizer(ring, name, NULL);
}

flipmark_status flipmark_ring_add_tokenizer(flipmark_ring *ring, const char *name) {
  TEXT_REQUIRE(ring);
  TEXT_REQUIRE(name);
  TEXT_TRY(check_unused(ring));
  return find_tokenizer(ring, name, &(size_t){0});
}

const flipmark_key *flipmark_ring_key(const flipmark_ring *ring, size_t index) {
  return index < ring->count ? ring->keys[index].key : NULL;
}

static flipmark_status open_tokenizer(ring_tokenizer *self) {
  return self->opened ? FLIPMARK_OK : host_open_tokenizer(self->name, &self->opened);
}

static flipmark_status check_tokenizer(const ring_tokenizer *candidate, const flipmark_key *key) {
  flipmark_tokenizer encoder;
  TEXT_TRY(host_start_encoder(candidate->opened, &encoder));
  flipmark_status status = flipmark_key_check_tokenizer(key, &encoder);
  host_end_encoder(&encoder);
  return status;
}

static bool needs_tokenizer(const ring_key *entry) {
  return !flipmark_key_describe(entry->key)->words;
}

static flipmark_status match_given(flipmark_ring *ring, size_t index) {
  ring_tokenizer *given = &ring->tokenizers[index];
  bool is_wanted = false, is_used = false;
  for (ring_key *entry = ring->keys; entry < ring->keys + ring->count; entry++) {
    if (!needs_tokenizer(entry)) continue;
    is_wanted = true;
    TEXT_TRY(open_tokenizer(given));
    flipmark_status status = check_tokenizer(given, entry->key);
    if (status == FLIPMARK_ERROR_TOKENIZER) continue;
    TEXT_TRY(status);
    entry->tokenizer = index;
    is_used = true;
  }
  if (is_used || !is_wanted) return FLIPMARK_OK;
  return TEXT_FAIL(TOKENIZER, "%s %s: %s", HOST_TOKENIZER_OPTION, given->name,
                   flipmark_last_error());
}

static flipmark_status match_named(flipmark_ring *ring, ring_key *entry) {
  const flipmark_key_info *key = flipmark_key_describe(entry->key);
  if (!key->fingerprint)
    return TEXT_FAIL(TOKENIZER,
                     "%s is for token ids only, and names no tokenizer; give it rows of ids, or "
                     "make a key for text with 'flipmark keygen --words' or '--tokenizer'",
                     entry->name);
  if (!key->tokenizer)
    return TEXT_FAIL(TOKENIZER, "%s names no tokenizer; give one with %s", entry->name,
                     HOST_TOKENIZER_OPTION);
  TEXT_TRY(find_tokenizer(ring, key->tokenizer, &entry->tokenizer));
  ring_tokenizer *named = &ring->tokenizers[entry->tokenizer];
  if (open_tokenizer(named))
    return TEXT_FAIL(TOKENIZER, "the tokenizer of %s: %s; %s names another copy", entry->name,
                     flipmark_last_error(), HOST_TOKENIZER_OPTION);
  flipmark_status status = check_tokenizer(named, entry->key);
  if (status) text_set_error("%s, with %s: %s", entry->name, named->name, flipmark_last_error());
  return status;
}

static flipmark_status match_all(flipmark_ring *ring) {
  for (size_t i = 0; i < ring->tokenizer_count; i++) TEXT_TRY(match_given(ring, i));
  for (ring_key *entry = ring->keys; entry < ring->keys + ring->count; entry++)
    if (needs_tokenizer(entry) && entry->tokenizer == NO_TOKENIZER)
      TEXT_TRY(match_named(ring, entry));
  return FLIPMARK_OK;
}

flipmark_status ring_match_tokenizers(flipmark_ring *ring) {
  pthread_mutex_lock(&ring->lock);
  if (!ring->is_matched && (ring->failure = match_all(ring)))
    ring->failure_message = strdup(flipmark_last_error());
  ring->is_matched = true;
  pthread_mutex_unlock(&ring->lock);
  if (ring->failure)
    text_set_error("%s", ring->failure_message ? ring->failure_message : "out of memory");
  return ring->failure;
}

void flipmark_ring_free(flipmark_ring *ring) {
  if (!ring) return;
  for (size_t i = 0; i < ring->count; i++) {
    flipmark_key_free(ring->keys[i].owned);
    free(ring->keys[i].name);
  }
  for (size_t i = 0; i < ring->tokenizer_count; i++) {
    if (ring->tokenizers[i].opened) host_close_tokenizer(ring->tokenizers[i].opened);
    free(ring->tokenizers[i].name);
  }
  pthread_mutex_destroy(&ring->lock);
  free(ring->keys);
  free(ring->tokenizers);
  free(ring->failure_message);
  free(ring);
}
