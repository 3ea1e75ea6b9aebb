/* The keys that texts are checked against. Tokenizers are opened when the first text needs them. */
#pragma once

#include "finding.h"
#include "model/model_reader.h"

/* Threads may share one. */
typedef struct key_ring key_ring;
/* One thread's detectors and encoders. */
typedef struct checker checker;

typedef struct {
  const char *const *paths; /* Key files, and folders of them. */
  size_t path_count;
  /* Each replaces the tokenizer that a key names, for the keys that it suits. */
  const char *const *tokenizers;
  size_t tokenizer_count;
} ring_options;

/* On failure it prints the cause and returns NULL. */
key_ring *ring_load(const ring_options *options);
size_t ring_size(const key_ring *ring);
const flipmark_key *ring_key(const key_ring *ring, size_t index);
void ring_free(key_ring *ring);

/* The ring must outlive it. */
checker *checker_new(key_ring *ring, const flipmark_detector_options *options);
/* Call it before the first text. The model_reader must outlive the checker. */
void checker_use_model_reader(checker *self, model_reader *helper);
/* Tests the words, and the tag if there is one. A NUL must follow the text. Pass the findings to
 * finding_free. */
finding check_text(checker *self, const char *text, size_t length);
finding check_ids(checker *self, const flipmark_token *ids, size_t count);
void checker_free(checker *self);
