/* What the core exports to flipmark's other libraries. It is not installed, and may change. */
#pragma once

#include <flipmark.h>

/* Makes this the calling thread's flipmark_last_error. It keeps errno. */
FLIPMARK_API void flipmark_layer_set_error(const char *message);

/* ---- Signatures ---- */

/* In bits. A signature's p-value is the chance of forging one at a guess. */
#define FLIPMARK_LAYER_SIGNATURE_STRENGTH 128

typedef struct {
  const flipmark_key *key; /* One that signs. */
  const char *text;
  size_t length;
  const flipmark_detector_options *options; /* For their `progress`. */
  /* Gets what a carrier claims to be the signature of these bytes. Anyone can write a carrier. */
  flipmark_status (*check)(void *self, size_t start, size_t end,
                           const uint8_t signature[FLIPMARK_SIGNATURE_SIZE], bool *is_valid);
  void *self;
  size_t word_count; /* Set by the search. */
} flipmark_layer_search;

FLIPMARK_CHECKED flipmark_layer_find_carriers(flipmark_layer_search *asked);
/* 0, or the byte after the last that cannot be signed: broken UTF-8, or an endless run of marks. */
FLIPMARK_API size_t flipmark_layer_signable_from(const char *text, size_t length);
/* Writes what is signed of a text in NFC, which is never longer, and returns its length. */
FLIPMARK_API size_t flipmark_layer_signed_form(const char *text, size_t length, char *form);
/* Moves both ends inwards, past what that form leaves out. `start` may be NULL. */
FLIPMARK_API void flipmark_layer_trim_unsigned(const char *text, size_t *start, size_t *end);
/* Gives the seed of a signing key's Ed25519 pair. It fails for a public file, and unless the seed
 * yields the key's public key. */
FLIPMARK_CHECKED flipmark_layer_signing_seed(const flipmark_key *key, const flipmark_signer *signer,
                                             uint8_t seed[32]);
