/* The functions of libllama through which `wrap` gets into a program's chains. */
#define _GNU_SOURCE
#include "../steps.h"
#include "hook.h"
#include "models.h"
#include "refusal.h"
#include "served.h"
#include "settings.h"

#include <execinfo.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static _Thread_local const struct llama_model *model_in_use;

/* A chain is not told its model, but the code that builds one has just asked for the vocabulary. */
HOOK const struct llama_vocab *llama_model_get_vocab(const struct llama_model *model) {
  model_in_use = model;
  return ORIGINAL(llama_model_get_vocab)(model);
}

HOOK void llama_model_free(struct llama_model *model) {
  models_forget(model);
  if (model_in_use == model) model_in_use = NULL;
  ORIGINAL(llama_model_free)(model);
}

/* Only its maker's name tells what a chain is for. */
static bool called_from(const char *name) {
  void *frames[10];
  int count = backtrace(frames, sizeof frames / sizeof *frames);
  for (int i = 0; i < count; i++) {
    Dl_info found;
    if (dladdr(frames[i], &found) && found.dli_sname && strstr(found.dli_sname, name)) return true;
  }
  return false;
}

/* A draft model only proposes, so its chain stays as it is. */
static void start_chain(struct llama_sampler *chain) {
  if (called_from("common_speculative")) {
    served_expect_drafts();
  } else {
    ORIGINAL(llama_sampler_chain_add)(chain, served_new(model_in_use));
  }
}

/* Chains that are made as the model loads have no client to refuse, and a server never draws from
 * them. Any other program is stopped at its first draw. */
static void refuse_if_unwelcome(struct llama_sampler *chain, struct llama_sampler *ours) {
  if (!served_is_unwelcome(ours) || !called_from("common_sampler_init") ||
      called_from("common_init_"))
    return;
  served_log_refusal(ours);
  llama_sampler_free(llama_sampler_chain_remove(chain, 0));
  throw_refusal(GREEDY_REFUSAL);
}

/* Every sampler becomes a step inside ours, so whichever one picks a token, ours picks last. Ours
 * has no GPU form, which also keeps the whole chain from being moved there. */
HOOK void llama_sampler_chain_add(struct llama_sampler *chain, struct llama_sampler *sampler) {
  if (llama_sampler_chain_n(chain) == 0 && !is_served(sampler)) start_chain(chain);
  struct llama_sampler *first = llama_sampler_chain_get(chain, 0);
  if (!is_served(first)) {
    settings_forget();
    ORIGINAL(llama_sampler_chain_add)(chain, sampler);
    return;
  }
  served_add_step(first, sampler);
  /* The rest are made before the first is added, and would leak if we threw before the last. */
  if (step_kind_of(sampler) >= STEP_PICKS) refuse_if_unwelcome(chain, first);
}

/* A server keeps its grammar outside the chain, and tells it each token just before the chain. One
 * for tool calls takes hold only part of the way through a response. */
HOOK void llama_sampler_accept(struct llama_sampler *sampler, llama_token token) {
  bool is_grammar = served_has_just_drawn() && sampler && step_kind_of(sampler) == STEP_GRAMMAR;
  ORIGINAL(llama_sampler_accept)(sampler, token);
  if (is_grammar && model_in_use &&
      grammar_is_engaged(sampler, llama_model_get_vocab(model_in_use)))
    served_note_grammar();
}

/* llama-server calls this when a slot has made its sampler, and again when the response ends. That
 * is the only sign of an end by length, stop string or cancellation. */
HOOK bool llama_set_sampler(struct llama_context *context, llama_seq_id slot,
                            struct llama_sampler *chain) {
  served_slot_changed(context, slot);
  bool ours = is_served(llama_sampler_chain_get(chain, 0));
  return ORIGINAL(llama_set_sampler)(context, slot, ours ? NULL : chain) && !ours;
}

/* A program that reads logits and has built no chain must be picking tokens in its own code. */
HOOK float *llama_get_logits(struct llama_context *context) {
  served_require_any();
  return ORIGINAL(llama_get_logits)(context);
}

HOOK float *llama_get_logits_ith(struct llama_context *context, int32_t index) {
  served_require_any();
  return ORIGINAL(llama_get_logits_ith)(context, index);
}

static bool hooks_are_in_place(void) {
  static const char here = 0;
  Dl_info self, winner;
  return dlsym(RTLD_NEXT, "llama_sampler_chain_add") && dladdr(&here, &self) &&
         dladdr(dlsym(RTLD_DEFAULT, "llama_sampler_chain_add"), &winner) &&
         winner.dli_fbase == self.dli_fbase;
}

/* The library is also loaded into launchers and their other children, and there does nothing.
 * glibc gives a constructor the program's arguments. */
__attribute__((constructor)) static void start(int count, char **arguments) {
  (void)count;
  bool hooked = hooks_are_in_place();
  if (getenv(WRAP_PROBE)) {
    if (hooked) dprintf(STDOUT_FILENO, WRAP_READY);
    _exit(EXIT_SUCCESS);
  }
  if (!hooked) return;
  process_read_arguments(arguments);
  process_control();
}
