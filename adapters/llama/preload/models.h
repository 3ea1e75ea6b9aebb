/* What is kept for each model that the program has loaded: its vocabulary, and its key. */
#pragma once

#include "../vocabulary.h"

typedef struct {
  const struct llama_vocab *vocab;
  counted *vocabulary, *key;
  char name[256];
} model_parts;

/* The key is the newest that suits the model. The caller drops both counted parts. It ends the
 * program if no key has ever suited it. */
model_parts models_hold(const struct llama_model *model);
void models_forget(const struct llama_model *model);
