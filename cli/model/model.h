/* A GGUF language model, run by llama.cpp. A function that fails has printed why. */
#pragma once

#include <llama.h>

typedef struct llama_model model;

model *model_open(const char *path);
void model_close(model *self);

typedef struct {
  llama_token *ids; /* The caller's to free. */
  size_t count, capacity;
} token_list;

enum { ENCODE_ADD_START = 1, ENCODE_READ_SPECIAL = 2 };

/* Appends the tokens of valid UTF-8. */
void model_encode(const model *self, const char *text, size_t length, int flags, token_list *out);

/* Turns tokens into logits, for several sequences at once. */
typedef struct decoder decoder;

typedef enum { FOR_WRITING, FOR_READING } decoder_use;

/* Each sequence may grow to `length` tokens. 0 threads means one for each core. */
decoder *decoder_new(model *source, size_t sequences, size_t length, unsigned threads,
                     decoder_use use);
/* How many more tokens the next run can take. */
size_t decoder_room(const decoder *self);
/* Queues a sequence's next token, and returns its row in the next run. */
size_t decoder_add(decoder *self, size_t sequence, llama_token token, bool want_logits);
bool decoder_run(decoder *self);
/* The logits of the token that follows a row, one for each id. They last until the next run. */
const float *decoder_logits(decoder *self, size_t row_index);
/* Cuts a sequence back to `length` tokens, or to none if the model cannot go back. Returns which.
 */
size_t decoder_keep(decoder *self, size_t sequence, size_t length);
void decoder_copy(decoder *self, size_t from, size_t to);
void decoder_free(decoder *self);
