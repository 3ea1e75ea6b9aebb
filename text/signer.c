#include "signer.h"
#include "../core/layers.h"
#include "common.h"

#include <stdlib.h>
#include <string.h>

/* The message is to be freed. */
static flipmark_status make_message(signed_as kind, const char *text, size_t length, char **message,
                                    size_t *size) {
  const char *heading = kind == SIGNED_AS_TAG ? "flipmark tag\n" : "flipmark link\n";
  char *composed;
  TEXT_TRY(host_compose(text, length, &composed, &length));
  *size = strlen(heading);
  if ((*message = malloc(*size + length))) {
    memcpy(*message, heading, *size);
    *size += flipmark_layer_signed_form(composed, length, *message + *size);
  }
  free(composed);
  return *message ? FLIPMARK_OK : TEXT_FAIL_MEMORY();
}

flipmark_status sign_text(const uint8_t seed[32], signed_as kind, const char *text, size_t length,
                          uint8_t signature[FLIPMARK_SIGNATURE_SIZE]) {
  if (flipmark_layer_signable_from(text, length))
    return TEXT_FAIL(ARGUMENT, "only UTF-8 can be signed, with at most 255 accents and invisible "
                               "characters in a row; mend the text first");
  char *message;
  size_t size;
  TEXT_TRY(make_message(kind, text, length, &message, &size));
  flipmark_status status = host_sign(seed, message, size, signature);
  free(message);
  return status;
}

flipmark_status verify_text(const flipmark_key *key, signed_as kind, const char *text,
                            size_t length, const uint8_t signature[FLIPMARK_SIGNATURE_SIZE],
                            bool *is_valid) {
  *is_valid = false;
  if (flipmark_layer_signable_from(text, length)) return FLIPMARK_OK;
  char *message;
  size_t size;
  TEXT_TRY(make_message(kind, text, length, &message, &size));
  flipmark_status status =
      host_verify(flipmark_key_describe(key)->public_key, message, size, signature, is_valid);
  free(message);
  return status;
}

static flipmark_status sign_link(const uint8_t seed[32], const char *text, size_t length,
                                 uint8_t signature[FLIPMARK_SIGNATURE_SIZE]) {
  return sign_text(seed, SIGNED_AS_LINK, text, length, signature);
}

const flipmark_signer *flipmark_ed25519(void) {
  static const flipmark_signer signer = {host_public_key, sign_link};
  return &signer;
}
