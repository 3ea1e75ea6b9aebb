/* Tells tokenizers apart by what they do. */
#pragma once

#include "base.h"

enum { FM_NAME_SIZE = 17 };

/* Calls the tokenizer, and checks what it returns. */
flipmark_status fm_encode(const flipmark_tokenizer *tokenizer, const char *text, size_t length,
                          bool with_ends, flipmark_tokens *out);
flipmark_status fm_fingerprint(const flipmark_tokenizer *tokenizer, char out[FM_NAME_SIZE]);
/* A second one, for tokenizers that agree on the first probe and yet split some text otherwise.
 * The tokenizer has been through fm_fingerprint. */
flipmark_status fm_splitting(const flipmark_tokenizer *tokenizer, char out[FM_NAME_SIZE]);
