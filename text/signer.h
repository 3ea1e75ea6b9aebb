/* Ed25519 over the signed form of a text. See docs/signatures.md. */
#pragma once

#include <flipmark_text.h>

/* It is signed too, so that a link's signature is no tag, and a tag's is no link's. */
typedef enum { SIGNED_AS_LINK, SIGNED_AS_TAG } signed_as;

flipmark_status sign_text(const uint8_t seed[32], signed_as kind, const char *text, size_t length,
                          uint8_t signature[FLIPMARK_SIGNATURE_SIZE]);
flipmark_status verify_text(const flipmark_key *key, signed_as kind, const char *text,
                            size_t length, const uint8_t signature[FLIPMARK_SIGNATURE_SIZE],
                            bool *is_valid);

/* ---- What the host lends: libsodium and utf8proc, or PyNaCl and Python's own NFC ---- */

flipmark_status host_public_key(const uint8_t seed[32], uint8_t public_key[32]);
flipmark_status host_sign(const uint8_t seed[32], const char *message, size_t length,
                          uint8_t signature[FLIPMARK_SIGNATURE_SIZE]);
flipmark_status host_verify(const uint8_t public_key[32], const char *message, size_t length,
                            const uint8_t signature[FLIPMARK_SIGNATURE_SIZE], bool *is_valid);
/* Gives the NFC of valid UTF-8, to free. */
flipmark_status host_compose(const char *text, size_t length, char **composed,
                             size_t *composed_length);
