#include "served.h"
#include "../mark.h"
#include "protocol.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum { EXIT_REFUSED = 2 };

typedef struct served {
  mark mark;
  uint64_t family;                     /* Shared with clones, which speculative decoding makes. */
  const struct llama_context *context; /* With `slot`, its place in a server. Or NULL. */
  llama_seq_id slot;
  bool unlogged;
  char line[MARK_ERROR_SIZE + 256]; /* For the log, once the response has been judged. */
  LIST_ENTRY(served) link;
} served;

static flipmark_key *key;
static flipmark_sampler_options options = FLIPMARK_SAMPLER_DEFAULTS;
static sampler_table table;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, served) everyone;
static uint64_t families;
static _Thread_local uint64_t family_without_slot;

static void refuse_on(const char *error) {
  if (!error) return;
  fprintf(stderr, "flipmark: stopping, since the text would not be marked: %s\n", error);
  _exit(EXIT_REFUSED);
}

static void load_settings(void) {
  const char *path = getenv(WRAP_KEY_PATH), *payload = getenv(WRAP_PAYLOAD);
  refuse_on(path ? NULL : "no key was given; start the program with 'flipmark wrap'");
  refuse_on(flipmark_key_load(path, &key) ? flipmark_last_error() : NULL);
  if (payload) options.payload = (int32_t)strtol(payload, NULL, 10);
}

static void announce(void) {
  const flipmark_key_info *info = flipmark_key_describe(key);
  fprintf(stderr, "flipmark: marking with key %s (%s)\n", info->id, info->scheme);
}

/* Only the first end counts: speculative decoding can run on past it, and the server drops that. */
static void judge_response(served *self) {
  if (*self->line) return;
  flipmark_receipt receipt = {.size = sizeof receipt};
  const char *error = self->mark.error;
  if (flipmark_sampler_receipt(self->mark.core, &receipt)) error = flipmark_last_error();
  const char *result = receipt.verdict == FLIPMARK_MARKED ? "detectable"
                       : receipt.marked                   ? "too-weak"
                                                          : "unmarked";
  char slot[32] = "";
  if (self->context) snprintf(slot, sizeof slot, " slot=%d", self->slot);
  snprintf(self->line, sizeof self->line,
           "result=%s key=%s%s tokens=%zu marked=%zu log10_p=%.2f%s%s", result,
           flipmark_key_describe(key)->id, slot, receipt.tokens, receipt.marked, receipt.log10_p,
           *error ? " error=" : "", error);
}

static void log_response(served *self) {
  if (!self->unlogged) return;
  judge_response(self);
  fprintf(stderr, "flipmark: %s\n", self->line);
  self->unlogged = false;
  *self->line = '\0';
}

static const char *name(const struct llama_sampler *sampler) {
  (void)sampler;
  return "flipmark";
}

/* A server must go on, so after a failed draw llama.cpp's own pick stands, and the log says so. */
static void apply(struct llama_sampler *sampler, llama_token_data_array *candidates) {
  served *self = sampler->ctx;
  self->unlogged = true;
  mark_draw(&self->mark, candidates);
}

static void accept(struct llama_sampler *sampler, llama_token token) {
  served *self = sampler->ctx;
  mark_accept(&self->mark, token);
  if (self->mark.stage != MARK_ENDED || !self->unlogged) return;
  judge_response(self);
  /* A server may yet go back to a clone from before the end, so it logs when the slot is freed. */
  if (!self->context) log_response(self);
}

static void reset(struct llama_sampler *sampler) {
  served *self = sampler->ctx;
  log_response(self);
  mark_reset(&self->mark);
}

static served *allocate(void) {
  served *self = calloc(1, sizeof *self);
  refuse_on(self ? NULL : "out of memory");
  return self;
}

static struct llama_sampler *enlist(served *self) {
  pthread_mutex_lock(&lock);
  if (!self->family) family_without_slot = self->family = ++families;
  LIST_INSERT_HEAD(&everyone, self, link);
  pthread_mutex_unlock(&lock);
  return llama_sampler_init(&table.callbacks, self);
}

static struct llama_sampler *clone(const struct llama_sampler *sampler) {
  const served *original = sampler->ctx;
  served *copy = allocate();
  *copy = *original;
  refuse_on(mark_copy(&copy->mark, &original->mark));
  return enlist(copy);
}

static void release(struct llama_sampler *sampler) {
  served *self = sampler->ctx, *other;
  pthread_mutex_lock(&lock);
  LIST_REMOVE(self, link);
  LIST_FOREACH(other, &everyone, link) self->unlogged &= other->family != self->family;
  pthread_mutex_unlock(&lock);
  log_response(self);
  mark_release(&self->mark);
  free(self);
}

static sampler_table table = {.callbacks = {.name = name,
                                            .accept = accept,
                                            .apply = apply,
                                            .reset = reset,
                                            .clone = clone,
                                            .free = release}};

struct llama_sampler *served_new(const struct llama_vocab *vocab) {
  static pthread_once_t loaded = PTHREAD_ONCE_INIT, announced = PTHREAD_ONCE_INIT;
  pthread_once(&loaded, load_settings);
  served *self = allocate();
  refuse_on(mark_init(&self->mark, vocab, key, &options));
  refuse_on(reasoning_init(&self->mark.reasoning, vocab, getenv(WRAP_REASONING_END)));
  pthread_once(&announced, announce);
  return enlist(self);
}

void served_require_any(void) {
  pthread_mutex_lock(&lock);
  bool any = families;
  pthread_mutex_unlock(&lock);
  refuse_on(any ? NULL
                : "the program reads logits, but has made no sampler chain for 'wrap' to mark; "
                  "have it draw through a chain, or call flipmark's own sampler");
}

bool is_served(const struct llama_sampler *sampler) {
  return sampler && sampler->iface == &table.callbacks;
}

/* With no seed from the client, llama.cpp makes up 32 bits at each reset, and the operating
 * system's noise is better than that. */
static bool has_fixed_seed(const struct llama_sampler *step) {
  if (llama_sampler_get_seed(step) == LLAMA_DEFAULT_SEED) return false;
  struct llama_sampler *copy = llama_sampler_clone(step);
  llama_sampler_reset(copy);
  bool fixed = llama_sampler_get_seed(copy) == llama_sampler_get_seed(step);
  llama_sampler_free(copy);
  return fixed;
}

void served_add_step(struct llama_sampler *sampler, struct llama_sampler *step) {
  mark *self = &((served *)sampler->ctx)->mark;
  refuse_on(mark_add_step(self, step));
  if (!has_fixed_seed(step)) return;
  uint64_t seed = llama_sampler_get_seed(step);
  refuse_on(flipmark_sampler_reseed(self->core, &seed) ? flipmark_last_error() : NULL);
}

void served_slot_changed(const struct llama_context *context, llama_seq_id slot) {
  served *each;
  pthread_mutex_lock(&lock);
  LIST_FOREACH(each, &everyone, link) {
    if (each->context == context && each->slot == slot) log_response(each);
    if (each->family != family_without_slot) continue;
    each->context = context;
    each->slot = slot;
  }
  family_without_slot = 0;
  pthread_mutex_unlock(&lock);
}
