#include "served.h"
#include "models.h"
#include "process.h"
#include "report.h"
#include "settings.h"

#include <sys/queue.h>

const char GREEDY_REFUSAL[] =
    "this server marks every response, and cannot mark greedy decoding: use a temperature above 0, "
    "top_k other than 1, top_p above 0, and min_p below 1";

typedef struct served {
  mark mark;
  const struct llama_model *model;
  model_parts parts;
  audit_settings settings;
  uint64_t family;                     /* Shared with clones, which speculative decoding makes. */
  const struct llama_context *context; /* With `slot`, its place in a server. Or NULL. */
  llama_seq_id slot;
  llama_token drawn; /* At this position, or LLAMA_TOKEN_NULL. */
  bool unlogged;
  report report;
  LIST_ENTRY(served) link;
} served;

static sampler_table table;
static atomic_bool speculates;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, served) everyone;
static uint64_t families;
static _Thread_local uint64_t family_without_slot;

/* What has happened on this thread between a draw and the chain's accepting it. */
static _Thread_local enum { NOT_DRAWING, DRAWN, DRAWN_UNDER_GRAMMAR } drawing;

static bool cannot_mark(const served *self) {
  const mark *marking = &self->mark;
  /* `ensure` keeps its hands off a grammar. */
  return steps_temperature(&marking->steps) == 0 &&
         (!marking->options.ensure || marking->outer_grammar) &&
         !flipmark_key_describe(marking->key)->biases_logits;
}

static bool is_unwelcome(const served *self) {
  return process_control()->settings.refuses_greedy && cannot_mark(self);
}

/* Only the first end counts: speculative decoding can run on past it, and the server drops that. */
static void judge_response(served *self, bool refused) {
  if (*self->report.summary) return;
  audit_response request = {.model = *self->parts.name ? self->parts.name : NULL,
                            .settings = self->settings,
                            .refused = refused,
                            .reason = cannot_mark(self) ? "greedy decoding" : NULL};
  request.settings.ensure = self->mark.options.ensure;
  request.settings.constrained |= self->mark.constrained;
  report_judge(&self->report, &self->mark, request, self->context ? self->slot : -1);
}

static void log_response(served *self) {
  if (!self->unlogged) return;
  judge_response(self, false);
  report_send(&self->report);
  self->unlogged = false;
}

static void drop_parts(const model_parts *parts) {
  counted_drop(parts->vocabulary);
  counted_drop(parts->key);
}

static void take_newest_key(served *self, const flipmark_sampler_options *options) {
  model_parts before = self->parts;
  self->parts = models_hold(self->model);
  self->mark.vocab = self->parts.vocab;
  if (self->parts.key != before.key)
    process_refuse_on(
        mark_configure(&self->mark, self->parts.key->object, options, self->parts.vocabulary));
  drop_parts(&before);
}

static const char *name(const struct llama_sampler *sampler) {
  (void)sampler;
  return "flipmark";
}

static void apply(struct llama_sampler *sampler, llama_token_data_array *candidates) {
  served *self = sampler->ctx;
  /* A server makes a chain for each request. Another program may keep one for ever. */
  if (self->mark.stage != MARK_RESPONSE && !self->context) {
    take_newest_key(self, &self->mark.options);
    process_refuse_on(is_unwelcome(self) ? GREEDY_REFUSAL : NULL);
  }
  self->unlogged = true;
  /* A server must go on, so after a failed draw llama.cpp's pick stands. The log says so. */
  if (!mark_draw(&self->mark, candidates) && candidates->selected < 0) candidates->selected = 0;
  llama_token_data chosen = candidates->data[candidates->selected];
  self->drawn = chosen.id;
  drawing = DRAWN;
  /* A draft may be accepted by its probability in the list, whatever was selected. A server that
   * has no drafts keeps the list, for clients that ask to see it. */
  if (speculates || !self->context) leave_only(candidates, chosen);
}

static void accept(struct llama_sampler *sampler, llama_token token) {
  served *self = sampler->ctx;
  if (self->drawn != LLAMA_TOKEN_NULL && self->drawn != token)
    mark_note_failure(&self->mark, "the program used another token than the one that was drawn");
  self->drawn = LLAMA_TOKEN_NULL;
  self->mark.constrained |= drawing == DRAWN_UNDER_GRAMMAR;
  drawing = NOT_DRAWING;
  mark_accept(&self->mark, token);
  if (self->mark.stage != MARK_ENDED || !self->unlogged) return;
  judge_response(self, false);
  /* A server may yet go back to a clone from before the end, so it logs when the slot is freed. */
  if (!self->context) log_response(self);
}

static void reset(struct llama_sampler *sampler) {
  served *self = sampler->ctx;
  log_response(self);
  self->drawn = LLAMA_TOKEN_NULL;
  mark_reset(&self->mark);
}

static served *allocate(void) {
  served *self = calloc(1, sizeof *self);
  process_refuse_on(self ? NULL : "out of memory");
  return self;
}

static struct llama_sampler *enlist(served *self) {
  pthread_mutex_lock(&lock);
  if (!self->family) family_without_slot = self->family = ++families;
  LIST_INSERT_HEAD(&everyone, self, link);
  pthread_mutex_unlock(&lock);
  return llama_sampler_init(&table.callbacks, self);
}

static struct llama_sampler *clone_served(const struct llama_sampler *sampler) {
  speculates = true; /* A server clones a chain only before it checks a draft. */
  const served *original = sampler->ctx;
  served *copy = allocate();
  *copy = *original;
  counted_hold(copy->parts.vocabulary);
  counted_hold(copy->parts.key);
  process_refuse_on(mark_copy(&copy->mark, &original->mark));
  settings_forget();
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
  drop_parts(&self->parts);
  free(self);
}

static sampler_table table = {.callbacks = {.name = name,
                                            .accept = accept,
                                            .apply = apply,
                                            .reset = reset,
                                            .clone = clone_served,
                                            .free = release}};

struct llama_sampler *served_new(const struct llama_model *model) {
  served *self = allocate();
  self->model = model;
  self->settings = PLAIN_SETTINGS;
  self->drawn = LLAMA_TOKEN_NULL;
  const flipmark_sampler_options options = control_options(process_control());
  take_newest_key(self, &options);
  return enlist(self);
}

void served_require_any(void) {
  pthread_mutex_lock(&lock);
  bool any = families;
  pthread_mutex_unlock(&lock);
  process_refuse_on(any ? NULL
                        : "the program reads logits, but has made no sampler chain for 'wrap' to "
                          "mark; have it draw through a chain, or call flipmark's own sampler");
}

bool is_served(const struct llama_sampler *sampler) {
  return sampler && sampler->iface == &table.callbacks;
}

/* With no seed from the client, llama.cpp makes up 32 bits at each reset, and the operating
 * system's noise is better than that. */
static bool has_fixed_seed(const struct llama_sampler *added) {
  if (llama_sampler_get_seed(added) == LLAMA_DEFAULT_SEED) return false;
  struct llama_sampler *copy = llama_sampler_clone(added);
  llama_sampler_reset(copy);
  bool fixed = llama_sampler_get_seed(copy) == llama_sampler_get_seed(added);
  llama_sampler_free(copy);
  return fixed;
}

void served_add_step(struct llama_sampler *sampler, struct llama_sampler *added) {
  served *self = sampler->ctx;
  mark *marking = &self->mark;
  settings_collect(&self->settings);
  process_refuse_on(steps_add(&marking->steps, added, marking->vocab) ? NULL : "out of memory");
  settings_forget();
  marking->outer_grammar = self->settings.constrained;
  if (!has_fixed_seed(added)) return;
  marking->options.seeded = true;
  marking->options.seed = llama_sampler_get_seed(added);
  if (flipmark_sampler_reseed(marking->core, &marking->options.seed))
    process_refuse_on(flipmark_last_error());
}

bool served_is_unwelcome(const struct llama_sampler *sampler) { return is_unwelcome(sampler->ctx); }

void served_log_refusal(struct llama_sampler *sampler) {
  served *self = sampler->ctx;
  judge_response(self, true);
  report_send(&self->report);
}

bool served_has_just_drawn(void) { return drawing == DRAWN; }
void served_note_grammar(void) { drawing = DRAWN_UNDER_GRAMMAR; }

void served_expect_drafts(void) { speculates = true; }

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
