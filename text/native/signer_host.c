#include "common.h"
#include "signer.h"

#include <sodium.h>
#include <utf8proc.h>

flipmark_status host_public_key(const uint8_t seed[32], uint8_t public_key[32]) {
  uint8_t pair[crypto_sign_SECRETKEYBYTES];
  crypto_sign_seed_keypair(public_key, pair, seed);
  sodium_memzero(pair, sizeof pair);
  return FLIPMARK_OK;
}

flipmark_status host_sign(const uint8_t seed[32], const char *message, size_t length,
                          uint8_t signature[FLIPMARK_SIGNATURE_SIZE]) {
  uint8_t public_key[crypto_sign_PUBLICKEYBYTES], pair[crypto_sign_SECRETKEYBYTES];
  crypto_sign_seed_keypair(public_key, pair, seed);
  crypto_sign_detached(signature, NULL, (const uint8_t *)message, length, pair);
  sodium_memzero(pair, sizeof pair);
  return FLIPMARK_OK;
}

flipmark_status host_verify(const uint8_t public_key[32], const char *message, size_t length,
                            const uint8_t signature[FLIPMARK_SIGNATURE_SIZE], bool *is_valid) {
  *is_valid = !crypto_sign_verify_detached(signature, (const uint8_t *)message, length, public_key);
  return FLIPMARK_OK;
}

flipmark_status host_compose(const char *text, size_t length, char **composed,
                             size_t *composed_length) {
  /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): these are flags. */
  const utf8proc_option_t nfc = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
  utf8proc_uint8_t *made;
  utf8proc_ssize_t size =
      utf8proc_map((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)length, &made, nfc);
  if (size < 0) return TEXT_FAIL_MEMORY();
  *composed = (char *)made;
  *composed_length = (size_t)size;
  return FLIPMARK_OK;
}
