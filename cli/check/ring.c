#include "allocate.h"
#include "documents/content.h"
#include "documents/stream.h"
#include "documents/walk.h"
#include "output.h"
#include "ring_internal.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* A folder of keys may hold their tokenizers and notes too. */
static bool is_meant_as_key(const found_file *file) {
  if (!file->in_folder || has_extension(file->path, "key")) return true;
  byte_stream stream;
  stream_open(&stream, file->path, NULL);
  bool is_key = !stream.next || stream.problem || holds_secret(stream.next);
  sodium_memzero(stream.buffer, stream.available ? stream.capacity : 0);
  stream_close(&stream);
  return is_key;
}

static bool add_key(key_ring *ring, const char *path) {
  flipmark_key *key;
  if (flipmark_key_load(path, &key)) return !fail("%s", flipmark_last_error());
  ring->keys = must_have(realloc(ring->keys, (ring->count + 1) * sizeof(flipmark_key *)));
  ring->paths = must_have(realloc(ring->paths, (ring->count + 1) * sizeof(char *)));
  ring->keys[ring->count] = key;
  ring->paths[ring->count++] = formatted("%s", path);
  return true;
}

static bool add_keys(key_ring *ring, const char *path) {
  file_walk walk = walk_start(&path, 1);
  bool loaded = true, any = false;
  for (const found_file *file; loaded && (file = walk_next(&walk));) {
    if (file->problem) {
      loaded = !fail("cannot read the key %s: %s", file->path, file->problem);
    } else if (is_meant_as_key(file)) {
      any = loaded = add_key(ring, file->path);
    }
  }
  walk_end(&walk);
  if (loaded && !any) fail("the folder %s holds no key; 'flipmark keygen' makes one", path);
  return loaded && any;
}

/* Returns its index. */
static size_t add_tokenizer(key_ring *ring, const char *name) {
  for (size_t i = 0; i < ring->tokenizer_count; i++)
    if (strcmp(ring->tokenizers[i].name, name) == 0) return i;
  ring->tokenizers[ring->tokenizer_count] = (ring_tokenizer){.name = formatted("%s", name)};
  return ring->tokenizer_count++;
}

key_ring *ring_load(const ring_options *options) {
  key_ring *ring = must_have(calloc(1, sizeof *ring));
  pthread_mutex_init(&ring->lock, NULL);
  bool loaded = true;
  for (size_t i = 0; loaded && i < options->path_count; i++)
    loaded = add_keys(ring, options->paths[i]);
  if (loaded && !ring->count) fail("name a key, or a folder of keys, with -k");
  if (!loaded || !ring->count) {
    ring_free(ring);
    return NULL;
  }
  ring->tokenizers =
      must_have(calloc(options->tokenizer_count + ring->count, sizeof(ring_tokenizer)));
  for (size_t i = 0; i < options->tokenizer_count; i++) add_tokenizer(ring, options->tokenizers[i]);
  ring->given_count = ring->tokenizer_count;
  return ring;
}

size_t ring_size(const key_ring *ring) { return ring->count; }

const flipmark_key *ring_key(const key_ring *ring, size_t index) { return ring->keys[index]; }

/* If it does not, flipmark_last_error says why. */
static bool suits(const tokenizer *candidate, const flipmark_key *key) {
  encoder *encoding = must_have(encoder_new(candidate));
  flipmark_tokenizer callback = encoder_callback(encoding);
  flipmark_status status = flipmark_key_check_tokenizer(key, &callback);
  encoder_free(encoding);
  return status == FLIPMARK_OK;
}

/* These return NULL, or a message to free. */

static char *match_given_tokenizer(key_ring *ring, size_t index) {
  ring_tokenizer *given = &ring->tokenizers[index];
  char error[TOKENIZER_ERROR_SIZE];
  if (!(given->opened = tokenizer_open(given->name, error))) return formatted("%s", error);
  for (size_t i = 0; i < ring->count; i++) {
    if (!suits(given->opened, ring->keys[i])) continue;
    ring->tokenizer_of_key[i] = index;
    given->used = true;
  }
  return given->used ? NULL : formatted("--tokenizer %s: %s", given->name, flipmark_last_error());
}

static char *open_named_tokenizer(key_ring *ring, size_t key_index) {
  const char *path = ring->paths[key_index];
  const flipmark_key_info *key = flipmark_key_describe(ring->keys[key_index]);
  if (!key->fingerprint)
    return formatted("%s is for token ids only; give it rows of ids, or make a key for text with "
                     "'flipmark keygen --tokenizer'",
                     path);
  if (!key->tokenizer) return formatted("%s names no tokenizer; give one with --tokenizer", path);
  ring->tokenizer_of_key[key_index] = add_tokenizer(ring, key->tokenizer);
  ring_tokenizer *named = &ring->tokenizers[ring->tokenizer_of_key[key_index]];
  char error[TOKENIZER_ERROR_SIZE];
  if (!named->opened && !(named->opened = tokenizer_open(named->name, error)))
    return formatted("the tokenizer of %s: %s; --tokenizer names another copy", path, error);
  if (!suits(named->opened, ring->keys[key_index]))
    return formatted("%s, with %s: %s", path, named->name, flipmark_last_error());
  return NULL;
}

static char *match_tokenizers(key_ring *ring) {
  char *error = NULL;
  ring->tokenizer_of_key = must_have(malloc(ring->count * sizeof(size_t)));
  for (size_t i = 0; i < ring->count; i++) ring->tokenizer_of_key[i] = SIZE_MAX;
  for (size_t i = 0; !error && i < ring->given_count; i++) error = match_given_tokenizer(ring, i);
  for (size_t i = 0; !error && i < ring->count; i++)
    if (ring->tokenizer_of_key[i] == SIZE_MAX) error = open_named_tokenizer(ring, i);
  return error;
}

const char *ring_open_tokenizers(key_ring *ring) {
  pthread_mutex_lock(&ring->lock);
  if (!ring->tokenizer_of_key) ring->tokenizer_error = match_tokenizers(ring);
  pthread_mutex_unlock(&ring->lock);
  return ring->tokenizer_error;
}

void ring_free(key_ring *ring) {
  if (!ring) return;
  for (size_t i = 0; i < ring->count; i++) {
    flipmark_key_free(ring->keys[i]);
    free(ring->paths[i]);
  }
  for (size_t i = 0; i < ring->tokenizer_count; i++) {
    if (ring->tokenizers[i].opened) tokenizer_close(ring->tokenizers[i].opened);
    free(ring->tokenizers[i].name);
  }
  pthread_mutex_destroy(&ring->lock);
  free(ring->keys);
  free(ring->paths);
  free(ring->tokenizers);
  free(ring->tokenizer_of_key);
  free(ring->tokenizer_error);
  free(ring);
}
