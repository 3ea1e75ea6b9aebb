/* The public sampler, which ends the text rather than go on without the mark. */
#include "mark.h"

#include <stdlib.h>
#include <string.h>

static sampler_table table;

static const char *name(const struct llama_sampler *sampler) {
  (void)sampler;
  return "flipmark";
}

static void apply(struct llama_sampler *sampler, llama_token_data_array *candidates) {
  mark *self = sampler->ctx;
  if (!*self->error) mark_draw(self, candidates);
  leave_only(candidates, *self->error ? (llama_token_data){.id = llama_vocab_eos(self->vocab)}
                                      : candidates->data[candidates->selected]);
}

static void accept(struct llama_sampler *sampler, llama_token token) {
  mark *self = sampler->ctx;
  /* A grammar among the steps would abort on the early end that a failure brings. */
  if (!*self->error) mark_accept(self, token);
}

static void reset(struct llama_sampler *sampler) { mark_reset(sampler->ctx); }

static void destroy(mark *self) {
  mark_release(self);
  free(self);
}

static void release(struct llama_sampler *sampler) { destroy(sampler->ctx); }

static struct llama_sampler *clone(const struct llama_sampler *sampler) {
  mark *copy = malloc(sizeof *copy);
  if (copy && !mark_copy(copy, sampler->ctx)) return llama_sampler_init(&table.callbacks, copy);
  if (copy) destroy(copy);
  return NULL;
}

static sampler_table table = {.callbacks = {.name = name,
                                            .accept = accept,
                                            .apply = apply,
                                            .reset = reset,
                                            .clone = clone,
                                            .free = release}};

static bool is_chain(const struct llama_sampler *sampler) {
  return sampler && strcmp(llama_sampler_name(sampler), "chain") == 0;
}

static mark *find_mark(struct llama_sampler *chain) {
  struct llama_sampler *first = is_chain(chain) ? llama_sampler_chain_get(chain, 0) : NULL;
  return first && first->iface == &table.callbacks ? first->ctx : NULL;
}

static const char *take_steps(mark *self, struct llama_sampler *chain) {
  const char *error = NULL;
  for (int i = 0; !error && i < llama_sampler_chain_n(chain); i++)
    if (!steps_add(&self->steps, llama_sampler_chain_get(chain, i), self->vocab))
      error = "out of memory";
  if (!error && steps_end_greedily(&self->steps) && self->key && !self->options.ensure &&
      !flipmark_key_describe(self->key)->biases_logits)
    error = "this key cannot mark greedy decoding; take the greedy sampler out of the chain, set "
            "`ensure` in the options, or use a green-red key";
  if (error) self->steps.count = 0; /* They are still the chain's. */
  while (!error && llama_sampler_chain_n(chain) > 0) llama_sampler_chain_remove(chain, 0);
  return error;
}

static const char *configure_with_own_vocabulary(mark *self, const flipmark_key *key,
                                                 const flipmark_sampler_options *options,
                                                 const char *reasoning_end) {
  counted *vocabulary = NULL;
  const char *error = vocabulary_share(self->vocab, NULL, reasoning_end, &vocabulary);
  if (!error) error = mark_configure(self, key, options, vocabulary);
  counted_drop(vocabulary);
  return error;
}

/* The caller's struct may be from an earlier release, and so shorter than ours. */
static const char *configure(mark *self, const flipmark_key *key,
                             const flipmark_sampler_options *given) {
  flipmark_sampler_options options = FLIPMARK_SAMPLER_DEFAULTS;
  if (given && (given->size < offsetof(flipmark_sampler_options, vocabulary) ||
                given->size > sizeof options))
    return "the options' size is not one that this library knows; start from "
           "FLIPMARK_SAMPLER_DEFAULTS, and use the header that came with the library";
  if (given) memcpy(&options, given, given->size);
  options.size = sizeof options;
  return options.vocabulary ? mark_configure(self, key, &options, NULL)
                            : configure_with_own_vocabulary(self, key, &options, NULL);
}

const char *flipmark_llama_attach(struct llama_sampler *chain, const struct llama_vocab *vocab,
                                  const flipmark_key *key,
                                  const flipmark_sampler_options *options) {
  if (!is_chain(chain))
    return "flipmark attaches to a chain; make one with llama_sampler_chain_init";
  if (find_mark(chain)) return "flipmark is already in this chain; attach it once";
  const char *error = vocabulary_check_key(vocab, key);
  if (error) return error;
  mark *self = calloc(1, sizeof *self);
  if (!self) return "out of memory";
  self->vocab = vocab;
  error = configure(self, key, options);
  if (!error && llama_vocab_eos(vocab) == LLAMA_TOKEN_NULL)
    error = "the vocabulary has no end-of-sequence token, so a failed draw could not stop the text";
  if (!error) error = take_steps(self, chain);
  if (error) {
    destroy(self);
    return error;
  }
  llama_sampler_chain_add(chain, llama_sampler_init(&table.callbacks, self));
  return NULL;
}

static const char not_attached[] =
    "flipmark is not in this chain; call flipmark_llama_attach first";

const char *flipmark_llama_set_reasoning_end(struct llama_sampler *chain, const char *text) {
  mark *self = find_mark(chain);
  return self ? configure_with_own_vocabulary(self, self->key, &self->options, text) : not_attached;
}

const char *flipmark_llama_constrain(struct llama_sampler *chain, bool constrained) {
  mark *self = find_mark(chain);
  if (!self) return not_attached;
  self->outer_grammar = self->constrained = constrained;
  return NULL;
}

const char *flipmark_llama_receipt(struct llama_sampler *chain, flipmark_receipt *receipt) {
  const mark *self = find_mark(chain);
  if (!self) return not_attached;
  if (*self->error) return self->error;
  return flipmark_sampler_receipt(self->core, receipt) ? flipmark_last_error() : NULL;
}
