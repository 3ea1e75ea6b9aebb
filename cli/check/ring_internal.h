#pragma once

#include "ring.h"
#include "tokenizer/open.h"

#include <pthread.h>

typedef struct {
  char *name;
  tokenizer *opened;
  bool used;
} ring_tokenizer;

struct key_ring {
  flipmark_key **keys;
  char **paths;
  size_t count;

  /* Set once, by ring_open_tokenizers. The user's tokenizers come first. */
  pthread_mutex_t lock;
  ring_tokenizer *tokenizers;
  size_t tokenizer_count, given_count;
  size_t *tokenizer_of_key;
  char *tokenizer_error;
};

/* Returns NULL, or why texts cannot be tested. Only the first call does any work. */
const char *ring_open_tokenizers(key_ring *ring);
