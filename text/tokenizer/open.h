/* From a name to a tokenizer. */
#pragma once

#include <bpe/tokenizer.h>

/* `name` is a tokenizer.json, a folder that holds one, a GGUF file or a hub name. On failure,
 * returns NULL and writes the cause and the way out. */
tokenizer *tokenizer_open(const char *name, char error[TOKENIZER_ERROR_SIZE]);

/* Another library, for a tokenizer.json that we cannot run. */
typedef struct {
  /* Whether it can use these contents. It keeps what it makes of them. */
  bool (*take)(void *context, const void *contents, size_t length);
  void *context;
} tokenizer_fallback;

/* The same. If the fallback takes the file, the result is NULL and `error` is empty. */
tokenizer *tokenizer_open_or(const char *name, const tokenizer_fallback *fallback,
                             char error[TOKENIZER_ERROR_SIZE]);

/* A number that changes with the file that a name stands for, or 0 while there is no such file. */
uint64_t tokenizer_version(const char *name);
