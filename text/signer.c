#include "signer.h"
#include "../core/layers.h"
#include "common.h"

#include <stdlib.h>
#include <string.h>

/* Normalizing is slow, and leaves ASCII alone. It is worth a new call to skip this much. */
enum { LONG_ASCII = 32 };

typedef struct {
  char *bytes;
  size_t length, room;
} growing;

static flipmark_status append(growing *to, const char *bytes, size_t length) {
  if (!text_grow((void *)&to->bytes, &to->room, to->length + length + 1, 1))
    return TEXT_FAIL_MEMORY();
  memcpy(to->bytes + to->length, bytes, length);
  to->length += length;
  return FLIPMARK_OK;
}

static size_t skip_ascii(const char *text, size_t at, size_t length) {
  while (at < length && (unsigned char)text[at] < 0x80) at++;
  return at;
}

static flipmark_status compose(const char *text, size_t length, growing *to) {
  size_t done = 0;
  for (size_t next = skip_ascii(text, 0, length); next < length;) {
    size_t start = next - (next > 0), end = next; /* An accent may join the letter before it. */
    while (next < length && next - end < LONG_ASCII)
      next = skip_ascii(text, end = next + 1, length);
    char *composed;
    size_t size;
    TEXT_TRY(append(to, text + done, start - done));
    TEXT_TRY(host_compose(text + start, end - start, &composed, &size));
    flipmark_status status = append(to, composed, size);
    free(composed);
    TEXT_TRY(status);
    done = end;
  }
  return append(to, text + done, length - done);
}

/* The message is to be freed. */
static flipmark_status make_message(signed_as kind, const char *text, size_t length, char **message,
                                    size_t *size) {
  const char *heading = kind == SIGNED_AS_TAG ? "flipmark tag\n" : "flipmark link\n";
  growing composed = {0};
  flipmark_status status = compose(text, length, &composed);
  *size = strlen(heading);
  if (!status && (*message = malloc(*size + composed.length))) {
    memcpy(*message, heading, *size);
    *size += flipmark_layer_signed_form(composed.bytes, composed.length, *message + *size);
  }
  free(composed.bytes);
  return status || *message ? status : TEXT_FAIL_MEMORY();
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
