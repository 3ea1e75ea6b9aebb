/* The llama.cpp samplers that run inside ours. */
#pragma once

#include <llama.h>

typedef enum {
  STEP_IDLE,
  STEP_ADJUSTS, /* Masks, biases or penalises. So does any that we do not know. */
  STEP_GRAMMAR,
  STEP_CUTS,
  STEP_COOLS,
  STEP_PICKS,
  STEP_GREEDY, /* Picks the best, and leaves the others as they were. */
} step_kind;

step_kind step_kind_of(const struct llama_sampler *sampler);
/* Whether it masks tokens just now. A grammar for tool calls does not, until one begins. */
bool grammar_is_engaged(struct llama_sampler *grammar, const struct llama_vocab *vocab);

typedef struct {
  struct llama_sampler *sampler;
  step_kind kind;
  float
      temperature; /* 1 if it has none, and 0 if it leaves one token however close the rest are. */
} step;

/* Start with zeros. */
typedef struct {
  step *items;
  size_t count;
  bool has_eager_grammar; /* One that was engaged from the start. */
} step_list;

/* These return false if memory ran out. The first takes the sampler over, unless it fails. */
bool steps_add(step_list *self, struct llama_sampler *sampler, const struct llama_vocab *vocab);
bool steps_copy(step_list *self, const step_list *original);
bool steps_end_greedily(const step_list *self);
/* 0 is greedy decoding, by whatever means. */
double steps_temperature(const step_list *self);
void steps_accept(step_list *self, llama_token token);
void steps_reset(step_list *self);
void steps_release(step_list *self);
