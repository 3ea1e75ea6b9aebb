/* The functions of libllama that `wrap` stands in for. None takes a struct by value, because
 * llama.cpp's parameter structs change from release to release. */
#define _GNU_SOURCE
#include "protocol.h"
#include "served.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOOK __attribute__((visibility("default")))
#define ORIGINAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static _Thread_local const struct llama_vocab *vocab_in_use;

/* A chain is not told its model, but the code that builds one has just asked for the vocabulary. */
HOOK const struct llama_vocab *llama_model_get_vocab(const struct llama_model *model) {
  return vocab_in_use = ORIGINAL(llama_model_get_vocab)(model);
}

/* A draft model only proposes. Only its maker's name tells its chain from any other. */
static bool building_for_a_draft(void) {
  void *frames[8];
  int count = backtrace(frames, sizeof frames / sizeof *frames);
  for (int i = 0; i < count; i++) {
    Dl_info found;
    if (dladdr(frames[i], &found) && found.dli_sname &&
        strstr(found.dli_sname, "common_speculative"))
      return true;
  }
  return false;
}

/* Every sampler becomes a step inside ours, so whichever one picks a token, ours picks last. Ours
 * has no GPU form, which also keeps the whole chain from being moved there. */
HOOK void llama_sampler_chain_add(struct llama_sampler *chain, struct llama_sampler *sampler) {
  if (llama_sampler_chain_n(chain) == 0 && !is_served(sampler) && !building_for_a_draft())
    ORIGINAL(llama_sampler_chain_add)(chain, served_new(vocab_in_use));
  struct llama_sampler *first = llama_sampler_chain_get(chain, 0);
  if (is_served(first)) {
    served_add_step(first, sampler);
  } else {
    ORIGINAL(llama_sampler_chain_add)(chain, sampler);
  }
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
  /* Looked up once, since it is called for each token. */
  static _Thread_local __typeof__(&llama_get_logits_ith) original;
  if (!original) {
    served_require_any();
    original = ORIGINAL(llama_get_logits_ith);
  }
  return original(context, index);
}

static bool hooks_are_in_place(void) {
  static const char here = 0;
  Dl_info self, winner;
  return ORIGINAL(llama_sampler_chain_add) && dladdr(&here, &self) &&
         dladdr(dlsym(RTLD_DEFAULT, "llama_sampler_chain_add"), &winner) &&
         winner.dli_fbase == self.dli_fbase;
}

__attribute__((constructor)) static void answer_probe(void) {
  if (!getenv(WRAP_PROBE)) return;
  if (hooks_are_in_place()) dprintf(STDOUT_FILENO, WRAP_READY);
  _exit(EXIT_SUCCESS);
}
