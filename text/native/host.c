#include "host.h"
#include "common.h"
#include "tokenizer/open.h"

#include <sodium.h>

const char HOST_TOKENIZER_OPTION[] = "--tokenizer";

flipmark_status host_open_tokenizer(const char *name, host_tokenizer **opened) {
  char error[TOKENIZER_ERROR_SIZE];
  *opened = (host_tokenizer *)tokenizer_open(name, error);
  return *opened ? FLIPMARK_OK : TEXT_FAIL(TOKENIZER, "%s", error);
}

void host_close_tokenizer(host_tokenizer *opened) { tokenizer_close((tokenizer *)opened); }

flipmark_status host_start_encoder(host_tokenizer *source, flipmark_tokenizer *started) {
  encoder *made = encoder_new((const tokenizer *)source);
  if (!made) return TEXT_FAIL_MEMORY();
  *started = encoder_callback(made);
  return FLIPMARK_OK;
}

void host_end_encoder(const flipmark_tokenizer *started) { encoder_free(started->self); }

flipmark_status host_hmac_sha256(const uint8_t secret[32], const char *bytes, size_t length,
                                 uint8_t code[32]) {
  crypto_auth_hmacsha256(code, (const uint8_t *)bytes, length, secret);
  return FLIPMARK_OK;
}
