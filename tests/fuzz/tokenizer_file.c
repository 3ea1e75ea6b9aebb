/* Any bytes as a tokenizer.json or a GGUF file: a message, or a tokenizer that works. */
#include "tokenizer.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  char error[TOKENIZER_ERROR_SIZE] = "";
  tokenizer *source = tokenizer_parse(bytes, length, error);
  require(source || *error);
  encoder *worker = source ? encoder_new(source) : NULL;
  if (worker)
    check_encoding(source, worker,
                   slice_of("ab <a>b  bab's 1234\n\n\x04 e\xCC\x81 я" SPACE_MARK "世😀 "
                            "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaabababababababababababababababab"));
  encoder_free(worker);
  tokenizer_close(source);
  return 0;
}
