#include "models.h"
#include "process.h"

#include <stdio.h>
#include <sys/queue.h>

typedef struct known_model {
  const struct llama_model *model;
  model_parts parts;
  uint64_t key_number; /* Of the last key that was tried. */
  LIST_ENTRY(known_model) link;
} known_model;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, known_model) known;

static known_model *find(const struct llama_model *model) {
  known_model *each;
  LIST_FOREACH(each, &known, link)
  if (each->model == model) break;
  return each;
}

static known_model *learn(const struct llama_model *model) {
  const wrap_settings *settings = &process_control()->settings;
  known_model *self = calloc(1, sizeof *self);
  if (!self) {
    process_refuse_on("out of memory");
    return NULL;
  }
  self->model = model;
  model_parts *parts = &self->parts;
  parts->vocab = model ? llama_model_get_vocab(model) : NULL;
  process_refuse_on(vocabulary_check_key(parts->vocab, NULL));
  process_refuse_on(vocabulary_share(parts->vocab, llama_model_chat_template(model, NULL),
                                     settings->has_reasoning_end ? settings->reasoning_end : NULL,
                                     &parts->vocabulary));
  if (process_model_file()) {
    snprintf(parts->name, sizeof parts->name, "%s", process_model_file());
  } else {
    llama_model_meta_val_str(model, "general.name", parts->name, sizeof parts->name);
  }
  LIST_INSERT_HEAD(&known, self, link);
  return self;
}

static void free_key(void *key) { flipmark_key_free(key); }

static void take_current_key(known_model *self) {
  flipmark_key *key = NULL;
  const char *error = control_key(process_control(), &key, &self->key_number)
                          ? flipmark_last_error()
                          : vocabulary_check_key(self->parts.vocab, key);
  char message[1024];
  if (error) {
    process_refuse_on(self->parts.key ? NULL : error);
    snprintf(message, sizeof message, "keeping the old key: %s", error);
    flipmark_key_free(key);
  } else {
    const flipmark_key_info *info = flipmark_key_describe(key);
    snprintf(message, sizeof message, "marking with key %s (%s)", info->id, info->scheme);
    counted_drop(self->parts.key);
    self->parts.key = counted_new(key, free_key);
    process_refuse_on(self->parts.key ? NULL : "out of memory");
  }
  process_say(message);
}

model_parts models_hold(const struct llama_model *model) {
  pthread_mutex_lock(&lock);
  known_model *self = find(model);
  if (!self) self = learn(model);
  if (self->key_number != process_control()->key_number) take_current_key(self);
  model_parts parts = self->parts;
  counted_hold(parts.vocabulary);
  counted_hold(parts.key);
  pthread_mutex_unlock(&lock);
  return parts;
}

void models_forget(const struct llama_model *model) {
  pthread_mutex_lock(&lock);
  known_model *self = find(model);
  if (self) {
    LIST_REMOVE(self, link);
    counted_drop(self->parts.vocabulary);
    counted_drop(self->parts.key);
    free(self);
  }
  pthread_mutex_unlock(&lock);
}
