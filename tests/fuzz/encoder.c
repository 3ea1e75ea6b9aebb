/* Any UTF-8 as a text, for the tokenizer that the variable TOKENIZER names. */
#include "tokenizer.h"

#include <utf8proc.h>

static size_t valid_length(const uint8_t *bytes, size_t length) {
  size_t at = 0;
  int32_t code;
  for (ptrdiff_t step; (step = utf8proc_iterate(bytes + at, (ptrdiff_t)(length - at), &code)) > 0;)
    at += (size_t)step;
  return at;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  static tokenizer *source;
  static encoder *worker;
  char error[TOKENIZER_ERROR_SIZE];
  const char *name = getenv("TOKENIZER");
  if (!worker)
    require(name && (source = tokenizer_open(name, error)) && (worker = encoder_new(source)));
  check_encoding(source, worker, (slice){bytes, valid_length(bytes, length)});
  return 0;
}
