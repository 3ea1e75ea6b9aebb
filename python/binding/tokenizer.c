/* The command's byte-pair encoder, as a Python type. */
#include "binding.h"

#include <tokenizer/open.h>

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

/* Takes over `source`. A host's own exception comes before `error`. */
static PyObject *wrap(tokenizer *source, const char *error) {
  tokenizer_object *self = NULL;
  if (!source && !PyErr_Occurred()) PyErr_Format(tokenizer_error, "%s", error);
  if (!PyErr_Occurred() && (self = (tokenizer_object *)PyType_GenericAlloc(tokenizer_type, 0)))
    self->source = source;
  else
    tokenizer_close(source);
  return (PyObject *)self;
}

static PyObject *create(PyTypeObject *Py_UNUSED(type), PyObject *arguments,
                        PyObject *Py_UNUSED(keywords)) {
  Py_buffer file;
  if (!PyArg_ParseTuple(arguments, "s*", &file)) return NULL;
  char error[TOKENIZER_ERROR_SIZE];
  tokenizer *source = tokenizer_parse(file.buf, (size_t)file.len, error);
  PyBuffer_Release(&file);
  return wrap(source, error);
}

typedef struct {
  PyObject *parse; /* From a file's bytes to an encoder, or to None. */
  PyObject *made;
} python_fallback;

static bool take(void *context, const void *contents, size_t length) {
  python_fallback *self = context;
  if (PyErr_Occurred()) return false;
  self->made = PyObject_CallFunction(self->parse, "y#", length ? contents : "", (Py_ssize_t)length);
  if (self->made == Py_None) Py_CLEAR(self->made);
  return self->made;
}

static PyObject *open_name(PyObject *Py_UNUSED(nothing), PyObject *arguments) {
  const char *name;
  python_fallback library = {0};
  if (!PyArg_ParseTuple(arguments, "yO", &name, &library.parse)) return NULL;
  char error[TOKENIZER_ERROR_SIZE];
  tokenizer *source = tokenizer_open_or(name, &(tokenizer_fallback){take, &library}, error);
  if (!library.made) return wrap(source, error);
  if (PyErr_Occurred()) Py_CLEAR(library.made);
  return library.made;
}

static PyObject *version(PyObject *Py_UNUSED(nothing), PyObject *arguments) {
  const char *name;
  if (!PyArg_ParseTuple(arguments, "y", &name)) return NULL;
  return PyLong_FromUnsignedLongLong(tokenizer_version(name));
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

static PyMethodDef methods[] = {{"open", open_name, METH_VARARGS | METH_STATIC, NULL},
                                {"version", version, METH_VARARGS | METH_STATIC, NULL},
                                {"vocabulary", vocabulary, METH_NOARGS, NULL},
                                {"token_id", token_id, METH_VARARGS, NULL},
                                {0}};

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
