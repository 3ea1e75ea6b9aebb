#include "mark.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A program often makes a chain for each call, so the default memory is the whole process's. */
static flipmark_status default_memory(flipmark_memory **memory) {
  static flipmark_memory *_Atomic shared;
  flipmark_memory *made = NULL, *none = NULL;
  flipmark_status status = shared ? FLIPMARK_OK : flipmark_memory_new(&made);
  if (made && !atomic_compare_exchange_strong(&shared, &none, made)) flipmark_memory_free(made);
  *memory = shared;
  return status;
}

const char *mark_configure(mark *self, const flipmark_key *key,
                           const flipmark_sampler_options *options, counted *vocabulary) {
  flipmark_sampler_options whole = *options;
  if (vocabulary) whole.vocabulary = vocabulary->object;
  flipmark_sampler *core;
  if ((!whole.memory && default_memory(&whole.memory)) || flipmark_sampler_new(key, &whole, &core))
    return flipmark_last_error();
  flipmark_sampler_free(self->core);
  counted *before = self->own_vocabulary;
  self->own_vocabulary = counted_hold(vocabulary);
  counted_drop(before);
  self->key = key;
  self->options = whole;
  self->core = core;
  if (self->stage == MARK_RESPONSE) self->stage = MARK_ENDED;
  return NULL;
}

const char *mark_copy(mark *self, const mark *original) {
  *self = *original;
  counted_hold(self->own_vocabulary);
  self->core = NULL;
  size_t bytes = original->prompt.count * sizeof(llama_token);
  self->prompt.capacity = original->prompt.count;
  self->prompt.ids = bytes ? malloc(bytes) : NULL;
  if (self->prompt.ids) memcpy(self->prompt.ids, original->prompt.ids, bytes);
  if (!steps_copy(&self->steps, &original->steps) || (bytes && !self->prompt.ids))
    return "out of memory";
  return flipmark_sampler_clone(original->core, &self->core) ? flipmark_last_error() : NULL;
}

void mark_note_failure(mark *self, const char *cause) {
  if (!self->failures++) snprintf(self->error, MARK_ERROR_SIZE, "%s", cause);
}

static bool succeeded(mark *self, flipmark_status status) {
  if (status) mark_note_failure(self, flipmark_last_error());
  return status == FLIPMARK_OK;
}

static void forget_response(mark *self) {
  self->failures = self->carried = 0;
  self->constrained = false;
  *self->error = '\0';
  succeeded(self, flipmark_sampler_reset(self->core));
}

static void start_response(mark *self) {
  if (self->stage == MARK_ENDED) forget_response(self);
  self->stage = MARK_RESPONSE;
  if (self->prompt.count)
    succeeded(self, flipmark_sampler_read_prompt(self->core, self->prompt.ids, self->prompt.count));
  self->prompt.count = 0;
  flipmark_sampler_tokens(self->core, &self->carried);
}

static flipmark_logits as_logits(const llama_token_data *first, size_t count) {
  return (flipmark_logits){.size = sizeof(flipmark_logits),
                           .values = &first->logit,
                           .count = count,
                           .type = FLIPMARK_F32,
                           .stride = sizeof *first,
                           .ids = &first->id,
                           .id_stride = sizeof *first};
}

static bool adjusts(const step *each) {
  return each->kind == STEP_ADJUSTS || each->kind == STEP_GRAMMAR;
}

/* `ensure` looks at the tokens before any is cut or cooled, but after every mask and penalty. Those
 * that come from step `next` on are applied to a copy. */
static bool show_uncut(mark *self, size_t next, const llama_token_data_array *candidates) {
  llama_token_data_array list = *candidates;
  llama_token_data *copy = NULL;
  for (; next < self->steps.count; next++) {
    if (!adjusts(&self->steps.items[next])) continue;
    if (!copy) {
      list.data = copy = malloc(list.size * sizeof *copy);
      if (!copy) {
        mark_note_failure(self, "out of memory");
        return false;
      }
      memcpy(copy, candidates->data, list.size * sizeof *copy);
    }
    llama_sampler_apply(self->steps.items[next].sampler, &list);
  }
  flipmark_logits logits = as_logits(list.data, list.size);
  double temperature = steps_temperature(&self->steps) * self->options.temperature;
  bool shown = succeeded(self, flipmark_sampler_show_uncut(self->core, &logits, temperature));
  free(copy);
  return shown;
}

/* They all run even after a failure, so that one of them can pick. */
static bool run_steps(mark *self, llama_token_data_array *candidates) {
  bool sound = true, wants_uncut = self->options.ensure;
  if (self->steps.count && self->key && flipmark_key_describe(self->key)->biases_logits) {
    flipmark_logits logits = as_logits(candidates->data, candidates->size);
    sound = succeeded(self, flipmark_sampler_bias(self->core, &logits));
    candidates->sorted = false;
  }
  for (size_t i = 0; i < self->steps.count; i++) {
    const step *each = &self->steps.items[i];
    if (wants_uncut && each->kind >= STEP_CUTS) {
      sound = show_uncut(self, i, candidates);
      wants_uncut = false;
    }
    llama_sampler_apply(each->sampler, candidates);
  }
  return sound;
}

static void look_for_grammars(mark *self) {
  self->constrained |= self->outer_grammar || self->steps.has_eager_grammar;
  for (size_t i = 0; i < self->steps.count && !self->constrained; i++)
    self->constrained = self->steps.items[i].kind == STEP_GRAMMAR &&
                        grammar_is_engaged(self->steps.items[i].sampler, self->vocab);
  flipmark_sampler_constrain(self->core, self->constrained);
}

static void select_token(llama_token_data_array *candidates, flipmark_token token) {
  /* A list that no step has cut or sorted is in the order of its ids. */
  size_t index = (size_t)token;
  if (index >= candidates->size || candidates->data[index].id != token)
    for (index = 0; index < candidates->size && candidates->data[index].id != token;) index++;
  candidates->selected = (int64_t)index;
  /* `ensure` may take a token that the steps have cut, or made -inf. */
  if (index == candidates->size || candidates->data[index].logit == -INFINITY)
    leave_only(candidates, (llama_token_data){.id = token});
}

bool mark_draw(mark *self, llama_token_data_array *candidates) {
  if (self->stage != MARK_RESPONSE) start_response(self);
  look_for_grammars(self);
  if (!run_steps(self, candidates)) return false;
  flipmark_logits logits = steps_end_greedily(&self->steps)
                               ? as_logits(candidates->data + candidates->selected, 1)
                               : as_logits(candidates->data, candidates->size);
  flipmark_token token;
  if (!succeeded(self, flipmark_sampler_choose(self->core, &logits, &token))) return false;
  select_token(candidates, token);
  return true;
}

static void add_to_prompt(mark *self, llama_token token) {
  if (token < 0) return; /* The place of an image. */
  if (self->prompt.count == self->prompt.capacity) {
    size_t capacity = 2 * self->prompt.capacity + 256;
    llama_token *ids = realloc(self->prompt.ids, capacity * sizeof *ids);
    if (!ids) {
      mark_note_failure(self, "out of memory");
      return;
    }
    self->prompt.ids = ids;
    self->prompt.capacity = capacity;
  }
  self->prompt.ids[self->prompt.count++] = token;
}

void mark_accept(mark *self, llama_token token) {
  steps_accept(&self->steps, token);
  if (self->stage != MARK_RESPONSE) {
    add_to_prompt(self, token);
  } else if (llama_vocab_is_eog(self->vocab, token)) {
    self->stage = MARK_ENDED; /* No reader sees this token, so the receipt leaves it out. */
  } else {
    succeeded(self, flipmark_sampler_accept(self->core, token));
  }
}

void mark_reset(mark *self) {
  steps_reset(&self->steps);
  self->stage = MARK_PROMPT;
  self->prompt.count = 0;
  forget_response(self);
}

void mark_release(mark *self) {
  steps_release(&self->steps);
  free(self->prompt.ids);
  flipmark_sampler_free(self->core);
  counted_drop(self->own_vocabulary);
}

void leave_only(llama_token_data_array *candidates, llama_token_data chosen) {
  chosen.p = 1;
  candidates->data[0] = chosen;
  *candidates = (llama_token_data_array){.data = candidates->data, .size = 1, .sorted = true};
}
