#include "binding.h"

#include <flipmark_text.h>

typedef struct {
  PyObject base;
  flipmark_key *key;
} key_object;

const flipmark_key *key_unwrap(PyObject *key) {
  if (Py_IS_TYPE(key, key_type)) return ((key_object *)key)->key;
  PyErr_SetString(PyExc_TypeError, "expected a key's handle");
  return NULL;
}

static PyObject *wrap(flipmark_status status, flipmark_key *key) {
  if (status) return raise_status(status);
  key_object *self = (key_object *)PyType_GenericAlloc(key_type, 0);
  if (self) {
    self->key = key;
  } else {
    flipmark_key_free(key);
  }
  return (PyObject *)self;
}

static PyObject *generate(PyObject *Py_UNUSED(type), PyObject *arguments) {
  flipmark_key_options options = {.size = sizeof options};
  text_source source = {0};
  int undetectable, words, signs;
  if (!PyArg_ParseTuple(arguments, "zO&O&ddpO&O&Ozpp", &options.scheme, convert_count,
                        &options.context, convert_count, &options.variants, &options.gamma,
                        &options.delta, &undetectable, convert_count, &options.seed_bits,
                        convert_count, &options.vocabulary, &source.object, &options.tokenizer_name,
                        &words, &signs))
    return NULL;
  options.undetectable = undetectable;
  options.words = words;
  options.signer = signs ? flipmark_ed25519() : NULL;
  flipmark_tokenizer tokenizer = text_source_callback(&source);
  if (source.object != Py_None) options.tokenizer = &tokenizer;
  flipmark_key *key = NULL;
  flipmark_status status = flipmark_key_generate(&options, &key);
  PyObject *self = wrap(status, key);
  text_source_clear(&source);
  return self;
}

static PyObject *load(PyObject *Py_UNUSED(type), PyObject *arguments) {
  const char *path;
  if (!PyArg_ParseTuple(arguments, "y", &path)) return NULL;
  flipmark_key *key = NULL;
  flipmark_status status;
  WITHOUT_GIL(status = flipmark_key_load(path, &key));
  return wrap(status, key);
}

static PyObject *parse(PyObject *Py_UNUSED(type), PyObject *arguments) {
  const char *text;
  Py_ssize_t length;
  if (!PyArg_ParseTuple(arguments, "s#", &text, &length)) return NULL;
  flipmark_key *key = NULL;
  flipmark_status status = flipmark_key_parse(text, (size_t)length, &key);
  return wrap(status, key);
}

static PyObject *public_half(PyObject *self, PyObject *Py_UNUSED(nothing)) {
  flipmark_key *key = NULL;
  flipmark_status status = flipmark_key_public(key_unwrap(self), &key);
  return wrap(status, key);
}

static PyObject *save(PyObject *self, PyObject *arguments) {
  const char *path;
  if (!PyArg_ParseTuple(arguments, "y", &path)) return NULL;
  const flipmark_key *key = key_unwrap(self);
  flipmark_status status;
  WITHOUT_GIL(status = flipmark_key_save(key, path));
  return none_or_raise(status);
}

static PyObject *export_text(PyObject *self, PyObject *Py_UNUSED(nothing)) {
  char text[FLIPMARK_KEY_TEXT_SIZE];
  flipmark_key_export(key_unwrap(self), text);
  return PyUnicode_FromString(text);
}

static PyObject *describe(PyObject *self, PyObject *Py_UNUSED(nothing)) {
  static const char *const rule_names[] = {[FLIPMARK_RULE_PF] = "pf",
                                           [FLIPMARK_RULE_SOFTMAX] = "softmax"};
  const flipmark_key_info *info = flipmark_key_describe(key_unwrap(self));
  return Py_BuildValue(
      "{ss ss sI sI sI sI sd sd sz sz sz sz sz sz sO sO sO sO}", "id", info->id, "scheme",
      info->scheme, "context", info->context, "variants", info->variants, "seed_bits",
      info->seed_bits, "bits", info->bits, "gamma", info->gamma, "delta", info->delta, "tokenizer",
      info->tokenizer, "fingerprint", info->fingerprint, "rule", rule_names[info->rule],
      "gpu_kernel", info->gpu_kernel, "splitting", info->splitting, "warning", info->warning,
      "words", info->words ? Py_True : Py_False, "biases_logits",
      info->biases_logits ? Py_True : Py_False, "signs", info->signs ? Py_True : Py_False,
      "is_public", info->is_public ? Py_True : Py_False);
}

static PyObject *check_tokenizer(PyObject *self, PyObject *given) {
  text_source source = {.object = given};
  flipmark_tokenizer tokenizer = text_source_callback(&source);
  PyObject *outcome = none_or_raise(flipmark_key_check_tokenizer(key_unwrap(self), &tokenizer));
  text_source_clear(&source);
  return outcome;
}

static void destroy(PyObject *self) {
  flipmark_key_free(((key_object *)self)->key);
  free_instance(self);
}

static PyMethodDef methods[] = {
    {"generate", generate, METH_VARARGS | METH_STATIC, NULL},
    {"load", load, METH_VARARGS | METH_STATIC, NULL},
    {"parse", parse, METH_VARARGS | METH_STATIC, NULL},
    {"public_half", public_half, METH_NOARGS, NULL},
    {"save", save, METH_VARARGS, NULL},
    {"export", export_text, METH_NOARGS, NULL},
    {"describe", describe, METH_NOARGS, NULL},
    {"check_tokenizer", check_tokenizer, METH_O, NULL},
    {0},
};

PyType_Spec key_spec = {
    .name = "flipmark._core.Key",
    .basicsize = sizeof(key_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}},
};
