/* Byte-pair encoding from a tokenizer.json or a GGUF file. Link it with what host.h declares. */
#pragma once

#include <flipmark.h>

enum { TOKENIZER_ERROR_SIZE = 1024, TOKENIZER_JSON_LIMIT = 256 << 20 };

/* Immutable, so threads may share one. */
typedef struct tokenizer tokenizer;
/* One thread's buffers and cache. */
typedef struct encoder encoder;

/* From the contents of either kind of file, which it does not keep. On failure, returns NULL and
 * writes the cause and the way out. */
tokenizer *tokenizer_parse(const void *contents, size_t length, char error[TOKENIZER_ERROR_SIZE]);
/* One more than the greatest id. */
uint32_t tokenizer_vocabulary(const tokenizer *self);
/* The id of a token as its file spells it, or -1. */
flipmark_token tokenizer_find(const tokenizer *self, const char *spelled);
void tokenizer_close(tokenizer *self);

/* NULL if memory ran out. The tokenizer must outlive it. */
encoder *encoder_new(const tokenizer *source);
flipmark_tokenizer encoder_callback(encoder *self);
void encoder_free(encoder *self);
