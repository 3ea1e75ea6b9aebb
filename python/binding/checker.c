/* A ring and its checker, as one Python object. */
#include "binding.h"

#include <ring.h>

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const double SECONDS_BETWEEN_SIGNAL_CHECKS = 0.1;

typedef struct {
  PyObject base;
  flipmark_ring *ring;
  flipmark_checker *checker;
  PyObject *keys, *model; /* Tuples, held so that their items outlive the checker. */
  text_source model_tokenizer;
  id_list ids;
  double signals_due; /* 0 until the call first reports progress. */
  atomic_bool is_cancelled;
  bool busy;
} checker_object;

/* Python runs a signal's handler only when asked to, and with the GIL. */
static bool goes_on(void *object, double Py_UNUSED(done)) {
  checker_object *self = object;
  struct timespec clock;
  clock_gettime(CLOCK_MONOTONIC, &clock);
  double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
  if (self->signals_due && now < self->signals_due) return !self->is_cancelled;
  bool is_interrupted = false;
  if (self->signals_due) {
    PyGILState_STATE gil = PyGILState_Ensure();
    is_interrupted = PyErr_Occurred() || PyErr_CheckSignals();
    PyGILState_Release(gil);
  }
  if (!is_interrupted) self->signals_due = now + SECONDS_BETWEEN_SIGNAL_CHECKS;
  return !is_interrupted && !self->is_cancelled;
}

static flipmark_status attach_model(void *object, flipmark_detector *detector) {
  checker_object *self = object;
  PyGILState_STATE gil = PyGILState_Ensure();
  bool attached = model_attach(detector, self->model, &self->model_tokenizer);
  PyGILState_Release(gil);
  return attached ? FLIPMARK_OK : FLIPMARK_ERROR_MODEL;
}

static flipmark_status fill_ring(checker_object *self, PyObject *encoder) {
  flipmark_status status = flipmark_ring_new(&self->ring);
  for (Py_ssize_t i = 0; !status && i < PyTuple_Size(self->keys); i++) {
    const flipmark_key *key = key_unwrap(PyTuple_GetItem(self->keys, i));
    status = key ? flipmark_ring_add_key(self->ring, key) : FLIPMARK_ERROR_ARGUMENT;
  }
  if (status || encoder == Py_None) return status;
  return ring_take_tokenizer(self->ring, "as given", (host_tokenizer *)Py_NewRef(encoder));
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
  flipmark_detector_options options = {.size = sizeof options, .progress = goes_on};
  PyObject *keys, *encoder, *model = NULL;
  int whole, evidence;
  if (!PyArg_ParseTuple(arguments, "O!Odpp|O!", &PyTuple_Type, &keys, &encoder, &options.alpha,
                        &whole, &evidence, &PyTuple_Type, &model))
    return NULL;
  checker_object *self = (checker_object *)PyType_GenericAlloc(type, 0);
  if (!self) return NULL;
  options.whole = whole;
  options.evidence = evidence;
  options.progress_self = self;
  self->keys = Py_NewRef(keys);
  self->model = Py_XNewRef(model);
  flipmark_status status = fill_ring(self, encoder);
  if (!status) status = flipmark_checker_new(self->ring, &options, &self->checker);
  if (!status && model) flipmark_checker_set_up(self->checker, attach_model, self);
  if (!status) return (PyObject *)self;
  raise_status(status);
  Py_DECREF(self);
  return NULL;
}

/* UTF-8 has no place for a lone surrogate. U+FFFD takes it, so every offset stays right. */
static PyObject *encode_with_surrogates(PyObject *text) {
  PyObject *bytes = PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass");
  if (!bytes) return NULL;
  for (char *at = PyBytes_AsString(bytes), *end = at + PyBytes_Size(bytes); at < end; at++)
    if ((uint8_t)at[0] == 0xED && (uint8_t)at[1] >= 0xA0)
      memcpy(at, (const uint8_t[]){0xEF, 0xBF, 0xBD}, 3);
  return bytes;
}

/* `holder` is set if the text had to be copied. */
static bool read_text(PyObject *text, flipmark_query *query, PyObject **holder) {
  Py_ssize_t length;
  if (!(query->text = PyUnicode_AsUTF8AndSize(text, &length))) {
    if (!PyErr_ExceptionMatches(PyExc_UnicodeEncodeError)) return false;
    PyErr_Clear();
    if (!(*holder = encode_with_surrogates(text))) return false;
    query->text = PyBytes_AsString(*holder);
    length = PyBytes_Size(*holder);
  }
  query->length = (size_t)length;
  return true;
}

static bool holds_bytes(PyObject *content) {
  Py_buffer buffer;
  if (!PyObject_CheckBuffer(content)) return false;
  if (PyObject_GetBuffer(content, &buffer, PyBUF_RECORDS_RO)) {
    PyErr_Clear();
    return false;
  }
  bool is_narrow = buffer.itemsize == 1;
  PyBuffer_Release(&buffer);
  return is_narrow;
}

static bool read_ids(checker_object *self, PyObject *content, flipmark_query *query) {
  if (holds_bytes(content)) {
    PyErr_SetString(PyExc_TypeError, "expected text or ids, not bytes: decode a text, give a "
                                     "document to detect_file, or make ids wider integers");
    return false;
  }
  if (!id_list_read(&self->ids, content)) return false;
  query->ids = self->ids.items;
  query->count = self->ids.count;
  return true;
}

static PyObject *check(PyObject *object, PyObject *content) {
  checker_object *self = (checker_object *)object;
  if (!claim(&self->busy, "checker")) return NULL;
  flipmark_query query = {.size = sizeof query};
  PyObject *holder = NULL, *result = NULL;
  bool is_text = PyUnicode_Check(content);
  if (is_text ? read_text(content, &query, &holder) : read_ids(self, content, &query)) {
    const flipmark_finding *finding;
    flipmark_status status;
    self->signals_due = 0;
    WITHOUT_GIL(status = flipmark_check(self->checker, &query, &finding));
    result =
        status ? raise_status(status) : finding_to_python(finding, is_text ? content : Py_None);
  }
  Py_XDECREF(holder);
  self->busy = false;
  return result;
}

static bool pass_on(const flipmark_finding *finding, PyObject *report) {
  PyObject *text = finding->text
                       ? PyUnicode_DecodeUTF8(finding->text, (Py_ssize_t)finding->length, "replace")
                       : Py_NewRef(Py_None);
  PyObject *made = text ? finding_to_python(finding, text) : NULL;
  PyObject *answer = made ? PyObject_CallFunctionObjArgs(report, made, NULL) : NULL;
  Py_XDECREF(text);
  Py_XDECREF(made);
  Py_XDECREF(answer);
  return answer && !PyErr_CheckSignals();
}

static bool report_finding(void *report, const flipmark_finding *finding) {
  PyGILState_STATE gil = PyGILState_Ensure();
  bool passed = !PyErr_Occurred() && pass_on(finding, report);
  PyGILState_Release(gil);
  return passed;
}

static PyObject *check_file(PyObject *object, PyObject *arguments) {
  checker_object *self = (checker_object *)object;
  flipmark_file_options options = {.size = sizeof options};
  const char *path;
  Py_buffer contents;
  PyObject *report;
  if (!PyArg_ParseTuple(arguments, "yz*zzzO", &path, &contents, &options.format, &options.field,
                        &options.encoding, &report))
    return NULL;
  options.bytes = contents.buf;
  options.length = (size_t)contents.len;
  if (claim(&self->busy, "checker")) {
    flipmark_status status;
    self->signals_due = 0;
    WITHOUT_GIL(status =
                    flipmark_check_file(self->checker, path, &options, report_finding, report));
    if (status) raise_status(status);
    self->busy = false;
  }
  PyBuffer_Release(&contents);
  return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *cancel(PyObject *self, PyObject *Py_UNUSED(nothing)) {
  ((checker_object *)self)->is_cancelled = true;
  Py_RETURN_NONE;
}

static flipmark_status list_key_file(void *paths, const char *path) {
  PyObject *name = PyUnicode_DecodeFSDefault(path);
  bool listed = name && !PyList_Append(paths, name);
  Py_XDECREF(name);
  return listed ? FLIPMARK_OK : FLIPMARK_ERROR_MEMORY;
}

static PyObject *key_files(PyObject *Py_UNUSED(type), PyObject *arguments) {
  const char *path;
  PyObject *paths = PyArg_ParseTuple(arguments, "y", &path) ? PyList_New(0) : NULL;
  flipmark_status status = paths ? each_key_file(path, list_key_file, paths) : FLIPMARK_OK;
  if (!status) return paths;
  raise_status(status);
  Py_DECREF(paths);
  return NULL;
}

static void destroy(PyObject *object) {
  checker_object *self = (checker_object *)object;
  flipmark_checker_free(self->checker);
  flipmark_ring_free(self->ring);
  text_source_clear(&self->model_tokenizer);
  free(self->ids.items);
  Py_XDECREF(self->keys);
  Py_XDECREF(self->model);
  free_instance(object);
}

static PyMethodDef methods[] = {{"check", check, METH_O, NULL},
                                {"check_file", check_file, METH_VARARGS, NULL},
                                {"cancel", cancel, METH_NOARGS, NULL},
                                {"key_files", key_files, METH_VARARGS | METH_STATIC, NULL},
                                {0}};

PyType_Spec checker_spec = {
    .name = "flipmark._core.Checker",
    .basicsize = sizeof(checker_object),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}},
};
