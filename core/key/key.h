#pragma once

#include "key/fingerprint.h"
#include "noise/imported.h"
#include "noise/stream.h"
#include "schemes/scheme.h"

enum {
  FM_TOKEN_FORMAT = 1,
  FM_WORD_FORMAT = 2,
  FM_SIGNING_FORMAT = 3,
  FM_MOST_TOKENIZER_NAME = 4096
};

struct flipmark_key {
  flipmark_key_info info; /* Its strings point into this struct, or at `tokenizer`. */
  const fm_scheme *scheme;
  fm_secret secret;     /* Of an imported key, a digest of the engine's. */
  fm_secret public_key; /* Of a key that signs. Its noise is drawn from this. */
  uint8_t public_bytes[32];
  fm_imported imported;
  uint64_t salt; /* Keeps a text from choosing its collisions in our hash tables. */
  char id[FM_NAME_SIZE], fingerprint[FM_NAME_SIZE], splitting[FM_NAME_SIZE];
  char *tokenizer;
  char warning[512];
};

/* Checks the settings, then fills in the id and all else that follows from them. */
flipmark_status fm_key_complete(flipmark_key *key);
/* Keeps a name as it is, unless it is a path that exists from `folder`: that is made absolute. */
flipmark_status fm_key_set_tokenizer(flipmark_key *key, const char *name, const char *folder);
/* Adds a sentence to the key's warning. */
__attribute__((format(printf, 2, 3))) void fm_key_warn(flipmark_key *key, const char *format, ...);
/* Whether a key file of this scheme and these units may have the line. */
bool fm_key_has(const flipmark_key *key, fm_setting setting);

static inline uint32_t fm_key_format(const flipmark_key *key) {
  if (key->info.signs) return FM_SIGNING_FORMAT;
  return key->info.words ? FM_WORD_FORMAT : FM_TOKEN_FORMAT;
}

static inline uint32_t fm_key_green_limit(const flipmark_key *key) {
  return (uint32_t)(256 * key->info.gamma);
}
static inline uint32_t fm_key_variants(const flipmark_key *key) {
  return MAX(key->info.variants, 1);
}
static inline fm_law fm_law_of(const flipmark_key *key) {
  return key->scheme->law(&key->info, &key->imported);
}
static inline fm_scoring fm_scoring_of(const flipmark_key *key, uint32_t variant) {
  return (fm_scoring){.secret = &key->secret,
                      .variant = variant,
                      .context = key->info.context,
                      .green_limit = fm_key_green_limit(key),
                      .bits = key->info.bits,
                      .imported = &key->imported};
}
