#include "binding.h"

#include <stdlib.h>

/* An encoder's buffers grow with the text, so one that has seen more is not kept. */
enum { LONGEST_KEPT = 1 << 20 };

static bool call(text_source *self, const char *text, size_t length, bool with_ends) {
  PyObject *ids, *ends;
  PyObject *encoding = PyObject_CallFunction(self->object, "s#O", text, (Py_ssize_t)length,
                                             with_ends ? Py_True : Py_False);
  bool done = encoding && PyArg_ParseTuple(encoding, "OO", &ids, &ends) &&
              id_list_read(&self->ids, ids) && (!with_ends || id_list_read(&self->ends, ends));
  Py_XDECREF(encoding);
  return done;
}

static const char *encode_in_python(void *opaque, const char *text, size_t length, bool with_ends,
                                    flipmark_tokens *out) {
  text_source *self = opaque;
  PyGILState_STATE gil = PyGILState_Ensure();
  bool done = call(self, text, length, with_ends);
  PyGILState_Release(gil);
  if (!done) return "it raised an exception";
  if (with_ends && self->ends.count != self->ids.count) return "it gave no end for some tokens";
  *out = (flipmark_tokens){.ids = self->ids.items,
                           .ends = with_ends ? (const uint32_t *)self->ends.items : NULL,
                           .count = self->ids.count};
  return NULL;
}

static const char *encode_in_c(void *opaque, const char *text, size_t length, bool with_ends,
                               flipmark_tokens *out) {
  text_source *self = opaque;
  if (!self->lent) return "out of memory";
  if (length > self->longest) self->longest = length;
  return encoder_callback(self->lent).encode(self->lent, text, length, with_ends, out);
}

flipmark_tokenizer text_source_callback(text_source *self) {
  bool is_ours = Py_IS_TYPE(self->object, tokenizer_type);
  if (is_ours && !self->lent) self->lent = tokenizer_lend(self->object);
  return (flipmark_tokenizer){sizeof(flipmark_tokenizer), self,
                              is_ours ? encode_in_c : encode_in_python};
}

void text_source_clear(text_source *self) {
  if (self->longest > LONGEST_KEPT)
    encoder_free(self->lent);
  else if (self->lent)
    tokenizer_take_back(self->object, self->lent);
  free(self->ids.items);
  free(self->ends.items);
}
