/* One sequence's bias, llama.cpp samplers and draw, which the library and `wrap` both run. */
#pragma once

#include "steps.h"
#include "vocabulary.h"

enum { MARK_ERROR_SIZE = 512 };

typedef struct {
  const struct llama_vocab *vocab;
  const flipmark_key *key;
  flipmark_sampler_options options;
  counted *own_vocabulary; /* What options.vocabulary points into, unless that is the caller's. */
  flipmark_sampler *core;
  step_list steps; /* Between the bias and the draw. */
  enum { MARK_PROMPT, MARK_RESPONSE, MARK_ENDED } stage;
  struct {
    llama_token *ids;
    size_t count, capacity;
  } prompt;           /* What was accepted since the last response. Only a draw shows its end. */
  size_t carried;     /* Tokens of this response that the prompt held. */
  bool outer_grammar; /* One outside the chain governs every response. */
  bool constrained;   /* A grammar has governed this one. */
  size_t failures;    /* In this response. */
  char error[MARK_ERROR_SIZE]; /* The first of them, or "". */
} mark;

/* llama.cpp adds callbacks between releases and has no size field, so zeros follow the table. */
typedef struct {
  struct llama_sampler_i callbacks;
  void *room[16];
} sampler_table;

/* These return NULL or a message. After a failure, mark_release is still needed. */

/* Gives a mark, which starts as zeros with its `vocab`, these settings and an empty response. It
 * holds `vocabulary` and uses it, unless that is NULL. On failure nothing has changed. */
const char *mark_configure(mark *self, const flipmark_key *key,
                           const flipmark_sampler_options *options, counted *vocabulary);
const char *mark_copy(mark *self, const mark *original);

/* On failure, notes it, returns false, and leaves `selected` as the steps left it. */
bool mark_draw(mark *self, llama_token_data_array *candidates);
void mark_accept(mark *self, llama_token token);
void mark_note_failure(mark *self, const char *cause);
void mark_reset(mark *self);
void mark_release(mark *self);

/* With one candidate left, nothing that runs later can undo the mark. */
void leave_only(llama_token_data_array *candidates, llama_token_data chosen);
