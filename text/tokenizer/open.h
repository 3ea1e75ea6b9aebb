/* From a name to a tokenizer. */
#pragma once

#include <bpe/tokenizer.h>

/* `name` is a tokenizer.json, a folder that holds one, a GGUF file or a hub name. On failure,
 * returns NULL and writes the cause and the way out. */
tokenizer *tokenizer_open(const char *name, char error[TOKENIZER_ERROR_SIZE]);
