#pragma once

#include "key/engine.h"
#include "key/scheme.h"
#include "noise/stream.h"

enum { FM_FORMAT_VERSION = 1, FM_NAME_SIZE = 17, FM_MOST_TOKENIZER_NAME = 4096 };

struct flipmark_key {
  flipmark_key_info info; /* Its strings point into this struct, or at `tokenizer`. */
  const fm_scheme *scheme;
  fm_secret secret; /* Of an imported key, a digest of the engine's. */
  fm_engine engine;
  uint64_t salt; /* Keeps a text from choosing its collisions in our hash tables. */
  char id[FM_NAME_SIZE], fingerprint[FM_NAME_SIZE];
  char *tokenizer;
};

/* Checks the settings, then fills in the id and all else that follows from them. */
flipmark_status fm_key_complete(flipmark_key *key);
/* Keeps a name as it is, unless it is a path that exists from `folder`: that is made absolute. */
flipmark_status fm_key_set_tokenizer(flipmark_key *key, const char *name, const char *folder);
flipmark_status fm_fingerprint(const flipmark_tokenizer *tokenizer, char out[FM_NAME_SIZE]);
/* Calls the tokenizer, and checks what it returns. */
flipmark_status fm_encode(const flipmark_tokenizer *tokenizer, const char *text, size_t length,
                          bool with_ends, flipmark_tokens *out);

/* Two digits for each byte, and a NUL. */
void fm_bytes_to_hex(const uint8_t *bytes, size_t count, char *out);
/* The secret's first `count` bytes, and a NUL. */
void fm_secret_to_hex(const fm_secret *secret, size_t count, char *out);

static inline uint32_t fm_key_green_limit(const flipmark_key *key) {
  return (uint32_t)(256 * key->info.gamma);
}
static inline uint32_t fm_key_variants(const flipmark_key *key) {
  return MAX(key->info.variants, 1);
}
