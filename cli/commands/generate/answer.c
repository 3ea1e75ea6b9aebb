#include "allocate.h"
#include "job.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

static void append(answer *self, const char *bytes, size_t count) {
  self->text = make_room(self->text, &self->capacity, self->length + count, 1);
  memcpy(self->text + self->length, bytes, count);
  self->length += count;
}

/* Moves characters from `partial` to the text. A bad start waits until it cannot come right. */
static void settle(answer *self, bool more_may_come) {
  while (self->partial_length) {
    utf8proc_int32_t code;
    utf8proc_ssize_t used = utf8proc_iterate((const utf8proc_uint8_t *)self->partial,
                                             (utf8proc_ssize_t)self->partial_length, &code);
    if (used > 0) {
      append(self, self->partial, (size_t)used);
    } else if (more_may_come && self->partial_length < sizeof self->partial) {
      return;
    } else {
      append(self, "\xEF\xBF\xBD", 3);
      used = 1;
    }
    self->partial_length -= (size_t)used;
    memmove(self->partial, self->partial + used, self->partial_length);
  }
}

void answer_add_token(answer *self, const struct llama_vocab *vocab, llama_token token) {
  token_list *tokens = &self->tokens;
  tokens->ids = make_room(tokens->ids, &tokens->capacity, tokens->count + 1, sizeof token);
  tokens->ids[tokens->count++] = token;

  int32_t length = -llama_token_to_piece(vocab, token, NULL, 0, 0, false);
  if (length <= 0) return;
  char *piece = must_have(malloc((size_t)length));
  llama_token_to_piece(vocab, token, piece, length, 0, false);
  for (int32_t i = 0; i < length; i++) {
    self->partial[self->partial_length++] = piece[i];
    settle(self, true);
  }
  free(piece);
}

void answer_finish(answer *self) {
  settle(self, false);
  self->done = true;
}

void answer_release(answer *self) {
  document_item_free(&self->prompt);
  free(self->prompt_tokens.ids);
  free(self->tokens.ids);
  free(self->text);
  *self = (answer){.done = true};
}
