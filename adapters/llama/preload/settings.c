/* A sampler does not tell its settings, so they are noted as it is made. */
#define _GNU_SOURCE
#include "settings.h"
#include "hook.h"

#include <llama.h>

static _Thread_local audit_settings noted;
static _Thread_local bool any_noted;

static audit_settings *note(void) {
  if (!any_noted) noted = PLAIN_SETTINGS;
  any_noted = true;
  return &noted;
}

void settings_collect(audit_settings *settings) {
  const audit_settings *added = note();
  settings->temperature *= added->temperature;
  if (added->top_k) settings->top_k = added->top_k;
  if (added->top_p < 1) settings->top_p = added->top_p;
  if (added->min_p > 0) settings->min_p = added->min_p;
  settings->constrained |= added->constrained;
  settings_forget();
}

void settings_forget(void) { any_noted = false; }

HOOK struct llama_sampler *llama_sampler_init_temp(float temperature) {
  note()->temperature = temperature > 0 ? temperature : 0;
  return ORIGINAL(llama_sampler_init_temp)(temperature);
}

HOOK struct llama_sampler *llama_sampler_init_temp_ext(float temperature, float range,
                                                       float exponent) {
  note()->temperature = temperature > 0 ? temperature : 0;
  return ORIGINAL(llama_sampler_init_temp_ext)(temperature, range, exponent);
}

HOOK struct llama_sampler *llama_sampler_init_top_k(int32_t count) {
  note()->top_k = count > 0 ? (uint32_t)count : 0;
  return ORIGINAL(llama_sampler_init_top_k)(count);
}

HOOK struct llama_sampler *llama_sampler_init_top_p(float share, size_t least_kept) {
  note()->top_p = share;
  return ORIGINAL(llama_sampler_init_top_p)(share, least_kept);
}

HOOK struct llama_sampler *llama_sampler_init_min_p(float share, size_t least_kept) {
  note()->min_p = share;
  return ORIGINAL(llama_sampler_init_min_p)(share, least_kept);
}

/* A grammar for tool calls is lazy, and is made by another function. */
HOOK struct llama_sampler *llama_sampler_init_grammar(const struct llama_vocab *vocab,
                                                      const char *grammar, const char *root) {
  struct llama_sampler *made = ORIGINAL(llama_sampler_init_grammar)(vocab, grammar, root);
  note()->constrained |= made && grammar && *grammar;
  return made;
}
