#include "model.h"

#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bytes are read as little-endian words");

static bool finish_splitter(tokenizer *self, char *error) {
  if (self->splitter.count) return true;
  if (self->tokens.byte_level)
    return UNSUPPORTED(error, "%s with no split into words", "ByteLevel");
  return splitter_add(&self->splitter, SPLIT_SAFE_SPACES, error);
}

tokenizer *tokenizer_parse(const void *contents, size_t length, char error[TOKENIZER_ERROR_SIZE]) {
  slice file = {contents, length};
  unicode_prepare();
  tokenizer *self = calloc(1, sizeof *self);
  bool is_gguf = slice_starts_with(file, slice_of("GGUF"));
  if ((self || FAILED(error, OUT_OF_MEMORY)) &&
      (file.length || FAILED(error, "it is empty; fetch it again")) &&
      (is_gguf ? read_gguf : read_json)(self, file, error) && finish_splitter(self, error))
    return self;
  tokenizer_close(self);
  return NULL;
}

uint32_t tokenizer_vocabulary(const tokenizer *self) {
  uint32_t listed = (uint32_t)self->tokens.spellings.count;
  return listed > self->added_limit ? listed : self->added_limit;
}

flipmark_token tokenizer_find(const tokenizer *self, const char *spelled) {
  uint32_t id = vocabulary_find(&self->tokens, slice_of(spelled));
  for (size_t i = 0; i < STAGE_COUNT; i++) {
    const added_token *added = added_find(&self->stages[i].added, slice_of(spelled));
    if (added) id = added->id;
  }
  return id == NO_TOKEN ? -1 : (flipmark_token)id;
}

void tokenizer_close(tokenizer *self) {
  if (!self) return;
  if (self->image_size) {
    table_free(self, self->image_size);
    return;
  }
  for (size_t i = 0; i < STAGE_COUNT; i++) free(self->stages[i].added.nodes.items);
  splitter_free(&self->splitter);
  vocabulary_free(&self->tokens);
  free(self);
}
