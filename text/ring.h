/* Inside a ring: its keys, and the tokenizer that serves each. */
#pragma once

#include "host.h"

#include <flipmark_text.h>
#include <pthread.h>

#define NO_TOKENIZER SIZE_MAX

typedef struct {
  const flipmark_key *key;
  flipmark_key *owned; /* The same key, if the ring loaded it. */
  char *name;          /* For messages: its path, or else "key ID". */
  size_t tokenizer;    /* An index into the ring's, once they are open. */
} ring_key;

typedef struct {
  char *name;
  host_tokenizer *opened;
} ring_tokenizer;

struct flipmark_ring {
  ring_key *keys;
  size_t count, capacity;
  ring_tokenizer *tokenizers; /* Those that the user gave come first. */
  size_t tokenizer_count, tokenizer_capacity;
  bool is_in_use; /* A checker has been made, so nothing more may be added. */

  pthread_mutex_t lock;
  bool is_matched;
  flipmark_status failure; /* Of the matching. It is kept, so that a hub is asked only once. */
  char *failure_message;
};

/* Gives a tokenizer that the host has opened. The ring closes it, even on failure. */
flipmark_status ring_take_tokenizer(flipmark_ring *ring, const char *name, host_tokenizer *opened);
/* Finds each token key's tokenizer. Only the first call does any work. */
flipmark_status ring_match_tokenizers(flipmark_ring *ring);

typedef flipmark_status key_file_visitor(void *context, const char *path);
/* Visits the file, or each key file in the folder. A folder with none is an error. */
flipmark_status each_key_file(const char *path, key_file_visitor *visit, void *context);
