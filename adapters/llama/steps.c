#include "steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

step_kind step_kind_of(const struct llama_sampler *sampler) {
  static const struct {
    const char *name;
    step_kind kind;
  } known[] = {{"grammar", STEP_GRAMMAR},   {"llguidance", STEP_GRAMMAR}, {"top-k", STEP_CUTS},
               {"top-p", STEP_CUTS},        {"min-p", STEP_CUTS},         {"typical", STEP_CUTS},
               {"top-n-sigma", STEP_CUTS},  {"xtc", STEP_CUTS},           {"temp", STEP_COOLS},
               {"temp-ext", STEP_COOLS},    {"dist", STEP_PICKS},         {"mirostat", STEP_PICKS},
               {"mirostat-v2", STEP_PICKS}, {"adaptive-p", STEP_PICKS},   {"greedy", STEP_GREEDY}};
  const char *name = llama_sampler_name(sampler);
  if (*name == '?') return STEP_IDLE;   /* Its settings turn it off. */
  name += *name == '+' || *name == '-'; /* Whether it can run on a GPU. */
  for (size_t i = 0; i < sizeof known / sizeof *known; i++)
    if (strcmp(name, known[i].name) == 0) return known[i].kind;
  return STEP_ADJUSTS;
}

bool grammar_is_engaged(struct llama_sampler *grammar, const struct llama_vocab *vocab) {
  enum { TRIED = 16 };
  llama_token_data tried[TRIED];
  for (int i = 0; i < TRIED; i++)
    tried[i] = (llama_token_data){.id = i * (llama_vocab_n_tokens(vocab) / TRIED)};
  if (llama_vocab_eos(vocab) != LLAMA_TOKEN_NULL) tried[0].id = llama_vocab_eos(vocab);
  llama_sampler_apply(grammar, &(llama_token_data_array){tried, TRIED, -1, false});
  for (int i = 0; i < TRIED; i++)
    if (tried[i].logit == -INFINITY) return true;
  return false;
}

/* A sampler does not tell its settings, so a copy is tried on tokens that are nearly tied. */
static float find_temperature(const struct llama_sampler *sampler, step_kind kind) {
  enum { TRIED = 64 };
  static const float gap = 0x1p-10F;
  if (kind != STEP_CUTS && kind != STEP_COOLS) return kind == STEP_GREEDY ? 0 : 1;
  llama_token_data tried[TRIED];
  for (int i = 0; i < TRIED; i++) tried[i] = (llama_token_data){i, -gap * (float)i, 0};
  llama_token_data_array list = {tried, TRIED, -1, true};
  struct llama_sampler *copy = llama_sampler_clone(sampler);
  llama_sampler_apply(copy, &list);
  llama_sampler_free(copy);
  if (list.size < 2 || tried[1].logit == -INFINITY) return 0;
  return kind == STEP_COOLS ? gap / (tried[0].logit - tried[1].logit) : 1;
}

bool steps_add(step_list *self, struct llama_sampler *sampler, const struct llama_vocab *vocab) {
  step *items = realloc(self->items, (self->count + 1) * sizeof *items);
  if (!items) return false;
  self->items = items;
  step_kind kind = step_kind_of(sampler);
  self->has_eager_grammar |= kind == STEP_GRAMMAR && grammar_is_engaged(sampler, vocab);
  items[self->count++] = (step){sampler, kind, find_temperature(sampler, kind)};
  return true;
}

bool steps_copy(step_list *self, const step_list *original) {
  *self = (step_list){calloc(original->count + 1, sizeof(step)), 0, original->has_eager_grammar};
  for (; self->items && self->count < original->count; self->count++) {
    const step *next = &original->items[self->count];
    self->items[self->count] =
        (step){llama_sampler_clone(next->sampler), next->kind, next->temperature};
  }
  return self->items;
}

bool steps_end_greedily(const step_list *self) {
  return self->count && self->items[self->count - 1].kind == STEP_GREEDY;
}

double steps_temperature(const step_list *self) {
  double temperature = 1;
  for (size_t i = 0; i < self->count; i++) temperature *= self->items[i].temperature;
  return temperature;
}

void steps_accept(step_list *self, llama_token token) {
  for (size_t i = 0; i < self->count; i++) llama_sampler_accept(self->items[i].sampler, token);
}

void steps_reset(step_list *self) {
  for (size_t i = 0; i < self->count; i++) llama_sampler_reset(self->items[i].sampler);
}

void steps_release(step_list *self) {
  for (size_t i = 0; i < self->count; i++) llama_sampler_free(self->items[i].sampler);
  free(self->items);
  *self = (step_list){0};
}
