/* What the tokenizer's fuzz targets share. */
#pragma once

#include <bpe/unicode.h>
#include <tokenizer/open.h>

#include <stdlib.h>

static inline void require(bool condition) {
  if (!condition) abort();
}

/* Ids lie in the vocabulary, and ends rise from one boundary between characters to another. */
static inline void check_encoding(const tokenizer *source, encoder *worker, slice text) {
  flipmark_tokens tokens;
  if (encoder_callback(worker).encode(worker, (const char *)text.bytes, text.length, true, &tokens))
    return;
  for (size_t i = 0; i < tokens.count; i++) {
    uint32_t end = tokens.ends[i];
    require((uint32_t)tokens.ids[i] < tokenizer_vocabulary(source));
    require(end && end <= text.length && (!i || end >= tokens.ends[i - 1]));
    require(end == text.length || !is_continuation(text.bytes[end]));
  }
}
