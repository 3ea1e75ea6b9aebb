#include "model.h"
#include "allocate.h"
#include "output.h"
#include "processors.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCH_SIZE = 512 };

/* llama.cpp says why it failed only in its log, where the first error is the cause. */
static char first_error[512];

static void keep_first_error(enum ggml_log_level level, const char *text, void *unused) {
  (void)unused;
  if (level == GGML_LOG_LEVEL_ERROR && !*first_error)
    snprintf(first_error, sizeof first_error, "%.*s", (int)strcspn(text, "\n"), text);
}

static const char *cause(void) { return *first_error ? first_error : "it gave no reason"; }

model *model_open(const char *path) {
  if (access(path, R_OK) != 0) {
    fail("cannot read the model %s: %s", path, strerror(errno));
    return NULL;
  }
  llama_log_set(keep_first_error, NULL);
  /* Some builds keep their back ends apart, and would look for them in the current folder. */
  if (!ggml_backend_reg_count()) ggml_backend_load_all_from_path(BACK_ENDS_FOLDER);
  if (!ggml_backend_reg_count()) {
    fail("llama.cpp has no back end for this machine in " BACK_ENDS_FOLDER
         "; install it there again, or name one in GGML_BACKEND_PATH");
    return NULL;
  }
  llama_backend_init();
  *first_error = '\0';
  model *self = llama_model_load_from_file(path, llama_model_default_params());
  if (!self) {
    fail("llama.cpp cannot load %s, which must be a whole GGUF model: %s", path, cause());
  } else if (llama_model_has_encoder(self) || llama_model_is_diffusion(self)) {
    fail("%s does not write from left to right; use a decoder-only language model", path);
    model_close(self);
    return NULL;
  }
  return self;
}

void model_close(model *self) {
  llama_model_free(self);
  llama_backend_free();
}

void model_encode(const model *self, const char *text, size_t length, int flags, token_list *out) {
  /* Given too little room, llama.cpp returns the room that it needs, negated. */
  for (int32_t room = (int32_t)(length / 2) + 8, count = -1; count < 0; room = -count) {
    out->ids = make_room(out->ids, &out->capacity, out->count + (size_t)room, sizeof *out->ids);
    count =
        llama_tokenize(llama_model_get_vocab(self), text, (int32_t)length, out->ids + out->count,
                       room, flags & ENCODE_ADD_START, flags & ENCODE_READ_SPECIAL);
    if (count > 0) out->count += (size_t)count;
  }
}

struct decoder {
  struct llama_context *context;
  llama_batch batch;
  llama_pos *lengths;
};

/* As on conda-forge's portable code, which decodes faster from a cache in single precision. */
static bool lacks_half_precision(void) {
  const char *features = llama_print_system_info();
  return !llama_supports_gpu_offload() && strstr(features, "SSE3 = 1") &&
         !strstr(features, "F16C = 1");
}

/* llama.cpp's threads spin, so they gain nothing from sharing a core, and lose much if other work
 * has it. Those who run several such programs at once say so by OpenMP's variable. */
static unsigned usual_threads(void) {
  const char *setting = getenv("OMP_NUM_THREADS");
  unsigned long wanted = setting ? strtoul(setting, NULL, 10) : 0, cores = cores_allowed();
  return (unsigned)(wanted && wanted < cores ? wanted : cores);
}

decoder *decoder_new(model *source, size_t sequences, size_t length, unsigned threads,
                     decoder_use use) {
  if (!threads) threads = usual_threads();
  struct llama_context_params settings = llama_context_default_params();
  settings.n_seq_max = (uint32_t)sequences;
  settings.n_ctx = (uint32_t)(sequences * length);
  settings.n_batch = settings.n_ubatch = BATCH_SIZE;
  settings.n_threads = settings.n_threads_batch = (int32_t)threads;
  if (use == FOR_WRITING && lacks_half_precision()) {
    settings.type_k = settings.type_v = GGML_TYPE_F32;
    settings.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
  }
  *first_error = '\0';
  struct llama_context *context =
      sequences * length <= INT32_MAX ? llama_init_from_model(source, settings) : NULL;
  if (!context) {
    fail("llama.cpp has no room for %zu sequences of %zu tokens; ask for fewer or shorter ones: %s",
         sequences, length, cause());
    return NULL;
  }
  if (!llama_get_memory(context)) {
    fail("this model makes embeddings, not text; use a decoder-only language model");
    llama_free(context);
    return NULL;
  }
  decoder *self = must_have(malloc(sizeof *self));
  *self = (decoder){.context = context,
                    .batch = llama_batch_init(BATCH_SIZE, 0, 1),
                    .lengths = must_have(calloc(sequences, sizeof(llama_pos)))};
  return self;
}

size_t decoder_room(const decoder *self) {
  return llama_n_batch(self->context) - (size_t)self->batch.n_tokens;
}

size_t decoder_add(decoder *self, size_t sequence, llama_token token, bool want_logits) {
  int32_t index = self->batch.n_tokens++;
  self->batch.token[index] = token;
  self->batch.pos[index] = self->lengths[sequence]++;
  self->batch.n_seq_id[index] = 1;
  self->batch.seq_id[index][0] = (llama_seq_id)sequence;
  self->batch.logits[index] = (int8_t)want_logits;
  return (size_t)index;
}

bool decoder_run(decoder *self) {
  *first_error = '\0';
  int32_t status = llama_decode(self->context, self->batch);
  self->batch.n_tokens = 0;
  if (status != 0) fail("llama.cpp could not run the model (status %d): %s", status, cause());
  return status == 0;
}

const float *decoder_logits(decoder *self, size_t row_index) {
  return llama_get_logits_ith(self->context, (int32_t)row_index);
}

size_t decoder_keep(decoder *self, size_t sequence, size_t length) {
  llama_memory_t cache = llama_get_memory(self->context);
  /* A model with a sliding window may have dropped the start. */
  if (!llama_memory_seq_rm(cache, (llama_seq_id)sequence, (llama_pos)length, -1) ||
      llama_memory_seq_pos_min(cache, (llama_seq_id)sequence) > 0) {
    llama_memory_seq_rm(cache, (llama_seq_id)sequence, 0, -1);
    length = 0;
  }
  self->lengths[sequence] = (llama_pos)length;
  return length;
}

void decoder_copy(decoder *self, size_t from, size_t to) {
  decoder_keep(self, to, 0);
  llama_memory_seq_cp(llama_get_memory(self->context), (llama_seq_id)from, (llama_seq_id)to, -1,
                      -1);
  self->lengths[to] = self->lengths[from];
}

void decoder_free(decoder *self) {
  if (!self) return;
  llama_batch_free(self->batch);
  llama_free(self->context);
  free(self->lengths);
  free(self);
}
