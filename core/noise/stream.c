#include "noise/stream.h"

#include <math.h>
#include <string.h>

#define BLAKE3_WORD uint32_t
#define BLAKE3_ROTATE(x, n) ((x) >> (n) | (x) << (32 - (n)))
#include "noise/blake3.h"

const uint16_t fm_seed_lengths[FM_SEED_COUNT] = {8,  16,  24,  32,  48,  64,
                                                 96, 128, 192, 256, 384, 512};

void fm_stream_block(const fm_stream *stream, uint32_t block, uint32_t out[16]) {
  blake3_compress(stream->secret.words, stream->message, stream->length, 1, &block, out);
}

fm_stream fm_stream_at(const fm_secret *secret, fm_purpose purpose, uint32_t variant,
                       const flipmark_token *context, size_t width) {
  fm_stream stream = {*secret, {purpose, variant}, 2 + (unsigned)width};
  for (size_t i = 0; i < width; i++) stream.message[2 + i] = (uint32_t)context[i];
  return stream;
}

uint64_t fm_stream_word(const fm_stream *stream, uint64_t index) {
  uint32_t out[16];
  fm_stream_block(stream, (uint32_t)(index / 8), out);
  return out[index % 8 * 2] | (uint64_t)out[index % 8 * 2 + 1] << 32;
}

fm_secret fm_stream_secret(const fm_stream *stream) {
  uint32_t out[16];
  fm_secret secret;
  fm_stream_block(stream, 0, out);
  memcpy(secret.words, out, sizeof secret.words);
  return secret;
}

void fm_secret_to_bytes(const fm_secret *secret, uint8_t bytes[32]) {
  for (int i = 0; i < 32; i++) bytes[i] = (uint8_t)(secret->words[i / 4] >> (i % 4 * 8));
}

fm_secret fm_secret_from_bytes(const uint8_t bytes[32]) {
  fm_secret secret = {{0}};
  for (int i = 0; i < 32; i++) secret.words[i / 4] |= (uint32_t)bytes[i] << (i % 4 * 8);
  return secret;
}

void fm_bytes_to_hex(const uint8_t *bytes, size_t count, char *out) {
  for (size_t i = 0; i < 2 * count; i++)
    out[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
  out[2 * count] = 0;
}

void fm_secret_to_hex(const fm_secret *secret, size_t count, char *out) {
  uint8_t bytes[32];
  fm_secret_to_bytes(secret, bytes);
  fm_bytes_to_hex(bytes, count, out);
  fm_wipe(bytes, sizeof bytes);
}

fm_secret fm_subkey(const fm_secret *secret, const flipmark_token *seed, size_t length) {
  fm_stream link = {*secret, {FM_SEED}, 1 + FM_SEED_RUN};
  for (; length; length -= FM_SEED_RUN) {
    memcpy(link.message + 1, seed + length - FM_SEED_RUN, FM_SEED_RUN * sizeof *seed);
    link.secret = fm_stream_secret(&link);
  }
  return link.secret;
}

double fm_wait(flipmark_token token, uint64_t group_word, uint64_t own_word) {
  /* 1 - u is exact for these uniforms, so log does as well as log1p, and faster. */
  double least = -log(1 - fm_uniform(group_word)) / FM_GROUP;
  return fm_leads(group_word, token) ? least : least - log(1 - fm_uniform(own_word));
}

double fm_race_score(const fm_stream *noise, flipmark_token token) {
  return -log(-expm1(-fm_wait(token, fm_stream_word(noise, (uint64_t)token / FM_GROUP),
                              fm_stream_word(noise, FM_OWN_WORDS + (uint64_t)token))));
}

bool fm_is_green(const fm_stream *stream, flipmark_token token, uint32_t limit) {
  return (fm_stream_word(stream, (uint64_t)token / 8) >> (token % 8 * 8) & 0xFF) < limit;
}
