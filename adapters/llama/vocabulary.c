#include "vocabulary.h"

static const char *check_loaded(const struct llama_vocab *vocab) {
  return vocab && llama_vocab_type(vocab) != LLAMA_VOCAB_TYPE_NONE
             ? NULL
             : "there is no vocabulary to mark with; load a model that has one first";
}

typedef struct {
  const struct llama_vocab *vocab;
  llama_token ids[4096];
} probe_encoder;

/* Only for the key's short probe texts, which need no ends. */
static const char *encode_probe(void *self, const char *text, size_t length, bool with_ends,
                                flipmark_tokens *out) {
  probe_encoder *encoder = self;
  if (with_ends) return "llama.cpp does not say where tokens end";
  int32_t count = llama_tokenize(encoder->vocab, text, (int32_t)length, encoder->ids,
                                 sizeof encoder->ids / sizeof *encoder->ids, false, false);
  if (count < 0) return "llama.cpp could not encode the probe text";
  *out = (flipmark_tokens){.ids = encoder->ids, .count = (size_t)count};
  return NULL;
}

const char *vocabulary_check_key(const struct llama_vocab *vocab, const flipmark_key *key) {
  const char *error = check_loaded(vocab);
  if (error || !key || flipmark_key_describe(key)->words) return error;
  probe_encoder encoder = {.vocab = vocab};
  flipmark_tokenizer tokenizer = {sizeof tokenizer, &encoder, encode_probe};
  return flipmark_key_check_tokenizer(key, &tokenizer) ? flipmark_last_error() : NULL;
}

/* Returns the spellings end to end, or NULL if memory ran out. */
static char *spell_all(const struct llama_vocab *vocab, uint32_t *ends, bool *controls) {
  llama_token count = llama_vocab_n_tokens(vocab);
  int32_t total = 0;
  for (llama_token id = 0; id < count; id++) {
    total -= llama_token_to_piece(vocab, id, NULL, 0, 0, true);
    ends[id] = (uint32_t)total;
    /* These are the tokens that llama.cpp prints only when asked, or that end the text. */
    controls[id] =
        llama_vocab_is_eog(vocab, id) ||
        llama_vocab_get_attr(vocab, id) & (LLAMA_TOKEN_ATTR_CONTROL | LLAMA_TOKEN_ATTR_UNKNOWN);
  }
  char *bytes = malloc((size_t)total + 1);
  for (int32_t id = 0, start = 0; bytes && id < count; start = (int32_t)ends[id++])
    llama_token_to_piece(vocab, id, bytes + start, (int32_t)ends[id] - start, 0, true);
  return bytes;
}

const char *flipmark_llama_vocabulary(const struct llama_vocab *vocab, const char *chat_template,
                                      const char *reasoning_end, flipmark_vocabulary **made) {
  const char *error = check_loaded(vocab);
  if (error) return error;
  size_t count = (size_t)llama_vocab_n_tokens(vocab);
  uint32_t *ends = calloc(count + 1, sizeof *ends);
  bool *controls = calloc(count + 1, sizeof *controls);
  char *bytes = ends && controls ? spell_all(vocab, ends, controls) : NULL;
  flipmark_vocabulary_options options = {.size = sizeof options,
                                         .count = count,
                                         .bytes = bytes,
                                         .ends = ends,
                                         .controls = controls,
                                         .chat_template = chat_template,
                                         .reasoning_end = reasoning_end};
  if (!bytes) {
    error = "out of memory";
  } else if (flipmark_vocabulary_new(&options, made)) {
    error = flipmark_last_error();
  }
  free(bytes);
  free(controls);
  free(ends);
  return error;
}

static void free_vocabulary(void *vocabulary) { flipmark_vocabulary_free(vocabulary); }

const char *vocabulary_share(const struct llama_vocab *vocab, const char *chat_template,
                             const char *reasoning_end, counted **shared) {
  flipmark_vocabulary *made;
  const char *error = flipmark_llama_vocabulary(vocab, chat_template, reasoning_end, &made);
  if (error) return error;
  *shared = counted_new(made, free_vocabulary);
  return *shared ? NULL : "out of memory";
}
