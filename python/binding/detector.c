#include "binding.h"

#include <stdlib.h>

typedef struct {
  PyObject base;
  flipmark_detector *detector;
  PyObject *keys, *tokenizers, *model; /* Tuples, held so that their items outlive the detector. */
  text_source *sources;                /* One for each distinct tokenizer. */
  size_t source_count;
  id_list ids;
  bool busy;
} detector_object;

static text_source *source_for(detector_object *self, PyObject *given) {
  size_t i = 0;
  while (i < self->source_count && self->sources[i].object != given) i++;
  if (i == self->source_count) self->sources[self->source_count++].object = given;
  return &self->sources[i];
}

static bool add_keys(detector_object *self) {
  Py_ssize_t count = PyTuple_Size(self->keys);
  self->sources = calloc((size_t)count + 1, sizeof *self->sources);
  if (!self->sources) return PyErr_NoMemory() != NULL;
  for (Py_ssize_t i = 0; i < count; i++) {
    const flipmark_key *key = key_unwrap(PyTuple_GetItem(self->keys, i));
    PyObject *given = key ? PyTuple_GetItem(self->tokenizers, i) : NULL;
    if (!given) return false;
    flipmark_tokenizer tokenizer = text_source_callback(source_for(self, given));
    flipmark_status status =
        flipmark_detector_add_key(self->detector, key, given == Py_None ? NULL : &tokenizer);
    if (status) return raise_status(status) != NULL;
  }
  return true;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
  flipmark_detector_options options = {.size = sizeof options};
  PyObject *keys, *tokenizers, *model = NULL;
  int whole;
  if (!PyArg_ParseTuple(arguments, "O!O!dp|O!", &PyTuple_Type, &keys, &PyTuple_Type, &tokenizers,
                        &options.alpha, &whole, &PyTuple_Type, &model))
    return NULL;
  options.whole = whole;
  detector_object *self = (detector_object *)PyType_GenericAlloc(type, 0);
  if (!self) return NULL;
  self->keys = Py_NewRef(keys);
  self->tokenizers = Py_NewRef(tokenizers);
  self->model = Py_XNewRef(model);
  flipmark_status status = flipmark_detector_new(&options, &self->detector);
  if (status) raise_status(status);
  if (status || !add_keys(self) || (model && !model_attach(self->detector, model))) Py_CLEAR(self);
  return (PyObject *)self;
}

static PyObject *span_list(const flipmark_result *result, PyObject *span_type) {
  PyObject *spans = PyList_New((Py_ssize_t)result->span_count);
  for (size_t i = 0; spans && i < result->span_count; i++) {
    const flipmark_span *span = &result->spans[i];
    PyObject *item = PyObject_CallFunction(span_type, "nnd", (Py_ssize_t)span->start,
                                           (Py_ssize_t)span->end, span->log10_p);
    if (!item || PyList_SetItem(spans, (Py_ssize_t)i, item)) Py_CLEAR(spans);
  }
  return spans;
}

/* In the order of flipmark.Result's fields. */
static PyObject *result_fields(const flipmark_result *result, PyObject *span_type, PyObject *text) {
  const flipmark_key_info *key = flipmark_key_describe(result->key);
  PyObject *spans = span_list(result, span_type);
  if (!spans) return NULL;
  PyObject *payload = result->payload == FLIPMARK_NO_PAYLOAD ? Py_NewRef(Py_None)
                                                             : PyLong_FromLong(result->payload);
  char explanation[FLIPMARK_EXPLANATION_SIZE];
  flipmark_result_explain(result, explanation);
  return Py_BuildValue("sdddssnndNNOsO", flipmark_verdict_name(result->verdict), result->p_value,
                       result->log10_p, result->alpha, key->id, key->scheme,
                       (Py_ssize_t)result->tokens, (Py_ssize_t)result->scored, result->score,
                       payload, spans, result->cleaned ? Py_True : Py_False, explanation, text);
}

static PyObject *examine(detector_object *self, PyObject *content, PyObject *span_type) {
  const flipmark_result *result;
  flipmark_status status;
  bool is_text = PyUnicode_Check(content);
  if (is_text) {
    Py_ssize_t length;
    const char *text = PyUnicode_AsUTF8AndSize(content, &length);
    if (!text) return NULL;
    WITHOUT_GIL(status = flipmark_detect_text(self->detector, text, (size_t)length, &result));
  } else {
    if (!id_list_read(&self->ids, content)) return NULL;
    WITHOUT_GIL(status =
                    flipmark_detect_ids(self->detector, self->ids.items, self->ids.count, &result));
  }
  if (status) return raise_status(status);
  return result_fields(result, span_type, is_text ? content : Py_None);
}

static PyObject *detect(PyObject *object, PyObject *arguments) {
  detector_object *self = (detector_object *)object;
  PyObject *content, *span_type;
  if (!PyArg_UnpackTuple(arguments, "detect", 2, 2, &content, &span_type) ||
      !claim(&self->busy, "detector"))
    return NULL;
  PyObject *fields = examine(self, content, span_type);
  self->busy = false;
  return fields;
}

static void destroy(PyObject *object) {
  detector_object *self = (detector_object *)object;
  flipmark_detector_free(self->detector);
  for (size_t i = 0; i < self->source_count; i++) text_source_clear(&self->sources[i]);
  free(self->sources);
  free(self->ids.items);
  Py_XDECREF(self->keys);
  Py_XDECREF(self->tokenizers);
  Py_XDECREF(self->model);
  free_instance(object);
}

static PyMethodDef methods[] = {{"detect", detect, METH_VARARGS, NULL}, {0}};

PyType_Spec detector_spec = {
    .name = "flipmark._core.Detector",
    .basicsize = sizeof(detector_object),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}},
};
