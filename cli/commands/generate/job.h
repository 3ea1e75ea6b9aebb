/* What one run of `flipmark generate` was asked for, and the answers as they grow. */
#pragma once

#include "documents/documents.h"
#include "model/model.h"

typedef struct {
  flipmark_key *key;                /* NULL with --unmarked. */
  flipmark_sampler_options sampler; /* Prompt number i has the seed plus i. */
  const char *reasoning_end;        /* NULL for the default. */
  size_t max_tokens;
  size_t parallel; /* 0: as many as fit a modest cache. */
  unsigned threads;
  bool many, json, with_ids;
} job_settings;

typedef struct {
  document_item prompt; /* Its `message` also takes a failure to answer. */
  token_list prompt_tokens, tokens;
  char *text; /* Valid UTF-8, with no NUL after it. */
  size_t length, capacity;
  char partial[4]; /* The start of a character that the next token may finish. */
  size_t partial_length;
  bool done, cut_short;
  flipmark_receipt receipt;
} answer;

/* Answers every prompt, in several sequences at once. Returns the exit status. */
int job_run(model *source, const job_settings *settings, answer *answers, size_t count);

/* Bytes that make no character become U+FFFD, as `detect` and JSON both need valid text. */
void answer_add_token(answer *self, const struct llama_vocab *vocab, llama_token token);
void answer_finish(answer *self);
/* It may be called twice. */
void answer_release(answer *self);
