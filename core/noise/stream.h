/* The format's streams and what is read from them, one value at a time (docs/format.md). */
#pragma once

#include "base.h"

enum {
  FM_GROUP = 256,         /* Tokens that one word bounds. */
  FM_OWN_WORDS = 1 << 24, /* Where the tokens' own words start. */
  FM_MOST_CONTEXT = 14,
  FM_SEED_RUN = 8, /* Tokens that one link of a sub-key's chain takes in. */
  FM_SEED_COUNT = 12,
  FM_WORDS_A_PLACE = 32, /* Words of digit noise for each token of a block. */
};

/* The first word of a message. */
typedef enum {
  FM_RACE = 1,
  FM_GREEN,
  FM_DIGITS,
  FM_SEED,
  FM_ID,
  FM_TAG,
  FM_IMPORTED,
  FM_DIGEST,
  FM_CARRIER_SEED,
  FM_CARRIER_WORD
} fm_purpose;

typedef struct {
  uint32_t words[8];
} fm_secret;

typedef struct {
  fm_secret secret;
  uint32_t message[16];
  unsigned length;
} fm_stream;

/* The lengths that a seed may have, in tokens, shortest first. */
extern const uint16_t fm_seed_lengths[FM_SEED_COUNT];

/* The stream of `purpose, variant, context...`. */
fm_stream fm_stream_at(const fm_secret *secret, fm_purpose purpose, uint32_t variant,
                       const flipmark_token *context, size_t width);
/* 64 bytes of it, as little-endian words. */
void fm_stream_block(const fm_stream *stream, uint32_t block, uint32_t out[16]);
uint64_t fm_stream_word(const fm_stream *stream, uint64_t index);
/* Its first 32 bytes. */
fm_secret fm_stream_secret(const fm_stream *stream);
void fm_secret_to_bytes(const fm_secret *secret, uint8_t bytes[32]);
fm_secret fm_secret_from_bytes(const uint8_t bytes[32]);
/* Two digits for each byte, and a NUL. */
void fm_bytes_to_hex(const uint8_t *bytes, size_t count, char *out);
/* The secret's first `count` bytes, and a NUL. */
void fm_secret_to_hex(const fm_secret *secret, size_t count, char *out);

/* `length` is a multiple of FM_SEED_RUN. */
fm_secret fm_subkey(const fm_secret *secret, const flipmark_token *seed, size_t length);

static inline double fm_uniform(uint64_t word) { return ((double)(word >> 12) + 0.5) * 0x1p-52; }

static inline bool fm_leads(uint64_t group_word, flipmark_token token) {
  return (group_word ^ (uint64_t)token) % FM_GROUP == 0;
}

/* A leader's own word is ignored. */
double fm_wait(flipmark_token token, uint64_t group_word, uint64_t own_word);
/* A token's -ln r. For one token, this is quicker than a vector of lanes. */
double fm_race_score(const fm_stream *noise, flipmark_token token);
/* `limit` is 256 gamma. */
bool fm_is_green(const fm_stream *stream, flipmark_token token, uint32_t limit);
