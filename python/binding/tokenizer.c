/* The command's byte-pair encoder, as a Python type. */
#include "binding.h"

enum { MOST_IDLE = 16 };

typedef struct {
  PyObject base;
  tokenizer *source;
  encoder *idle[MOST_IDLE];
  size_t idle_count;
} tokenizer_object;

encoder *tokenizer_lend(PyObject *object) {
  tokenizer_object *self = (tokenizer_object *)object;
  return self->idle_count ? self->idle[--self->idle_count] : encoder_new(self->source);
}

void tokenizer_take_back(PyObject *object, encoder *lent) {
  tokenizer_object *self = (tokenizer_object *)object;
  if (self->idle_count < MOST_IDLE)
    self->idle[self->idle_count++] = lent;
  else
    encoder_free(lent);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
  Py_buffer file;
  if (!PyArg_ParseTuple(arguments, "s*", &file)) return NULL;
  char error[TOKENIZER_ERROR_SIZE];
  tokenizer *source = tokenizer_parse(file.buf, (size_t)file.len, error);
  PyBuffer_Release(&file);
  tokenizer_object *self = NULL;
  if (!source && !PyErr_Occurred()) PyErr_Format(tokenizer_error, "%s", error);
  if (!PyErr_Occurred() && (self = (tokenizer_object *)PyType_GenericAlloc(type, 0)))
    self->source = source;
  else
    tokenizer_close(source);
  return (PyObject *)self;
}

static PyObject *call(PyObject *self, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
  PyObject *given;
  int with_ends;
  Py_ssize_t length;
  if (!PyArg_ParseTuple(arguments, "Up", &given, &with_ends)) return NULL;
  const char *text = PyUnicode_AsUTF8AndSize(given, &length), *failure;
  if (!text) return NULL;
  text_source source = {.object = self};
  flipmark_tokenizer callback = text_source_callback(&source);
  flipmark_tokens tokens;
  WITHOUT_GIL(failure = callback.encode(&source, text, (size_t)length, with_ends, &tokens));
  PyObject *encoding = NULL;
  if (!failure)
    encoding = Py_BuildValue(
        "NN", id_list_to_python(tokens.ids, tokens.count),
        id_list_to_python((const flipmark_token *)tokens.ends, with_ends ? tokens.count : 0));
  else if (!PyErr_Occurred())
    PyErr_SetString(tokenizer_error, failure);
  text_source_clear(&source);
  return encoding;
}

static PyObject *vocabulary(PyObject *self, PyObject *Py_UNUSED(nothing)) {
  return PyLong_FromUnsignedLong(tokenizer_vocabulary(((tokenizer_object *)self)->source));
}

static PyObject *token_id(PyObject *self, PyObject *arguments) {
  const char *spelled;
  if (!PyArg_ParseTuple(arguments, "s", &spelled)) return NULL;
  flipmark_token id = tokenizer_find(((tokenizer_object *)self)->source, spelled);
  return id < 0 ? Py_NewRef(Py_None) : PyLong_FromLong(id);
}

static void destroy(PyObject *object) {
  tokenizer_object *self = (tokenizer_object *)object;
  while (self->idle_count) encoder_free(self->idle[--self->idle_count]);
  tokenizer_close(self->source);
  free_instance(object);
}

static PyMethodDef methods[] = {
    {"vocabulary", vocabulary, METH_NOARGS, NULL}, {"token_id", token_id, METH_VARARGS, NULL}, {0}};

PyType_Spec tokenizer_spec = {
    .name = "flipmark._core.Tokenizer",
    .basicsize = sizeof(tokenizer_object),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, create},
                             {Py_tp_call, call},
                             {Py_tp_dealloc, destroy},
                             {Py_tp_methods, methods},
                             {0}},
};
