/* Keys that sign. The core never does the arithmetic of a signature: it calls a signer back. */
#include "key/signing_key.h"
#include "layers.h"

#include <stdlib.h>

static flipmark_status derive(const flipmark_key *key, const flipmark_signer *signer,
                              uint8_t seed[32], fm_secret *public_key) {
  if (!signer)
    return FAIL(ARGUMENT,
                "key %s signs, and this engine was given nothing to sign with; in C, set the "
                "options' 'signer' to flipmark_ed25519() of flipmark_text.h",
                key->id);
  uint8_t bytes[32];
  flipmark_key_derive_tag_secret(key, seed);
  TRY(signer->public_key(seed, bytes));
  *public_key = fm_secret_from_bytes(bytes);
  return FLIPMARK_OK;
}

flipmark_status fm_key_make_signing(flipmark_key *key, const flipmark_key_options *options) {
  if (options->context || options->variants > 1)
    return FAIL(ARGUMENT, "a signing key has no context and no variants; leave them out");
  key->info.signs = true;
  key->info.context = key->info.variants = 0;
  uint8_t seed[32];
  flipmark_status status = derive(key, options->signer, seed, &key->public_key);
  fm_wipe(seed, sizeof seed);
  return status;
}

flipmark_status fm_key_drop_secret(flipmark_key *key) {
  key->info.is_public = true;
  return fm_random_bytes(&key->secret, sizeof key->secret);
}

flipmark_status flipmark_key_public(const flipmark_key *key, flipmark_key **public_half) {
  REQUIRE(key);
  REQUIRE(public_half);
  *public_half = NULL;
  if (!key->info.signs)
    return FAIL(ARGUMENT,
                "key %s has no public half; 'flipmark keygen --public' makes one that has",
                key->id);
  flipmark_key *made = malloc(sizeof *made);
  if (!made) return FAIL_MEMORY();
  *made = (flipmark_key){
      .info = {.words = true, .signs = true}, .scheme = key->scheme, .public_key = key->public_key};
  flipmark_status status = fm_key_drop_secret(made);
  if (!status) status = fm_key_complete(made);
  if (status) flipmark_key_free(made);
  *public_half = status ? NULL : made;
  return status;
}

flipmark_status flipmark_layer_signing_seed(const flipmark_key *key, const flipmark_signer *signer,
                                            uint8_t seed[32]) {
  if (key->info.is_public)
    return FAIL(ARGUMENT,
                "this is the public file of key %s, which only verifies; to mark or tag, give the "
                "private one",
                key->id);
  fm_secret public_key;
  TRY(derive(key, signer, seed, &public_key));
  if (memcmp(&public_key, &key->public_key, sizeof public_key) == 0) return FLIPMARK_OK;
  return FAIL(KEY, "the secret of key %s does not fit its public key; restore the file from a copy",
              key->id);
}

flipmark_status fm_key_check_signer(const flipmark_key *key, const flipmark_signer *signer) {
  uint8_t seed[32];
  flipmark_status status = flipmark_layer_signing_seed(key, signer, seed);
  fm_wipe(seed, sizeof seed);
  return status;
}
