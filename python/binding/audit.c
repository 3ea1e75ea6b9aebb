/* A server's audit log and counters, for engines that live in Python. */
#include "binding.h"

#include <audit.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
  PyObject base;
  audit_log *log; /* NULL if there is no file, or once it is closed. */
  audit_counters own;
  audit_counters *counters; /* Its own, or those in `shared`. */
  Py_buffer shared;
} trail_object;

static void say(const char *message) { dprintf(STDERR_FILENO, "flipmark: %s\n", message); }

static bool share_counters(trail_object *self, PyObject *memory) {
  if (PyObject_GetBuffer(memory, &self->shared, PyBUF_WRITABLE)) return false;
  self->counters = self->shared.buf;
  if ((size_t)self->shared.len >= sizeof(audit_counters) &&
      (uintptr_t)self->shared.buf % _Alignof(audit_counters) == 0)
    return true;
  PyErr_Format(PyExc_ValueError, "the counters need %zu aligned bytes, as an mmap gives",
               sizeof(audit_counters));
  return false;
}

static bool open_log(trail_object *self, PyObject *path) {
  PyObject *bytes;
  if (!PyUnicode_FSConverter(path, &bytes)) return false;
  self->log = audit_log_open(PyBytes_AsString(bytes), &self->counters->lost_lines, say);
  if (!self->log) {
    int cause = errno;
    char name[512];
    snprintf(name, sizeof name, "%s", PyBytes_AsString(bytes));
    flipmark_hide_secrets(name);
    errno = cause;
    PyErr_SetFromErrnoWithFilename(PyExc_OSError, name);
  }
  Py_DECREF(bytes);
  return self->log;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
  static char *names[] = {"path", "counters", NULL};
  PyObject *path = Py_None, *memory = Py_None;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|OO", names, &path, &memory)) return NULL;
  trail_object *self = (trail_object *)PyType_GenericAlloc(type, 0);
  if (!self) return NULL;
  self->counters = &self->own;
  if ((memory == Py_None || share_counters(self, memory)) &&
      (path == Py_None || open_log(self, path)))
    return (PyObject *)self;
  Py_DECREF(self);
  return NULL;
}

static int convert_size(PyObject *number, void *size) {
  *(size_t *)size = PyLong_AsSize_t(number);
  return !PyErr_Occurred();
}

static int convert_payload(PyObject *number, void *payload) {
  return number == Py_None || convert_count(number, payload);
}

/* A client may choose a string, and no NUL or lone surrogate in it may cost its response a line. */
static int convert_string(PyObject *string, void *bytes) {
  PyObject **encoded = bytes;
  if (!string) {
    Py_CLEAR(*encoded);
    return 0;
  }
  if (string != Py_None) *encoded = PyUnicode_AsEncodedString(string, "utf-8", "replace");
  return PyErr_Occurred() ? 0 : Py_CLEANUP_SUPPORTED;
}

static PyObject *record(PyObject *object, PyObject *arguments, PyObject *keywords) {
  static char *names[] = {"key",           "model",        "request", "finish",     "reason",
                          "payload",       "temperature",  "top_k",   "top_p",      "min_p",
                          "ensure",        "constrained",  "refused", "detectable", "tokens",
                          "carried",       "marked",       "scored",  "log10_p",    "moved",
                          "nats_given_up", "failed_draws", "text",    NULL};
  trail_object *self = (trail_object *)object;
  audit_response response = {.payload = FLIPMARK_NO_PAYLOAD,
                             .settings = {.temperature = 1, .top_p = 1}};
  audit_settings *settings = &response.settings;
  PyObject *key, *strings[4] = {0};
  int constrained = 0, refused = 0, detectable = 0;
  Py_ssize_t length = 0;
  if (!PyArg_ParseTupleAndKeywords(
          arguments, keywords, "O!|$O&O&O&O&O&dO&ddO&pppO&O&O&O&dO&dO&y#", names, key_type, &key,
          convert_string, &strings[0], convert_string, &strings[1], convert_string, &strings[2],
          convert_string, &strings[3], convert_payload, &response.payload, &settings->temperature,
          convert_count, &settings->top_k, &settings->top_p, &settings->min_p, convert_count,
          &settings->ensure, &constrained, &refused, &detectable, convert_size, &response.tokens,
          convert_size, &response.carried, convert_size, &response.marked, convert_size,
          &response.scored, &response.log10_p, convert_size, &response.moved,
          &response.nats_given_up, convert_size, &response.failed_draws, &response.text, &length))
    return NULL;
  const char **places[] = {&response.model, &response.request, &response.finish, &response.reason};
  for (size_t i = 0; i < 4; i++) *places[i] = strings[i] ? PyBytes_AsString(strings[i]) : NULL;
  response.key = key_unwrap(key);
  settings->constrained = constrained;
  response.refused = refused;
  response.detectable = detectable;
  response.length = (size_t)length;

  audit_count(self->counters, &response);
  char line[AUDIT_LINE_SIZE];
  if (self->log) audit_log_write(self->log, line, audit_line(&response, line));
  for (size_t i = 0; i < 4; i++) Py_XDECREF(strings[i]);
  return PyUnicode_FromString(audit_result_name(audit_result_of(&response)));
}

static PyObject *metrics(PyObject *self, PyObject *Py_UNUSED(nothing)) {
  char text[AUDIT_METRICS_SIZE];
  audit_metrics(((trail_object *)self)->counters, text);
  return PyUnicode_FromString(text);
}

static PyObject *close_log(PyObject *self, PyObject *Py_UNUSED(nothing)) {
  audit_log *log = ((trail_object *)self)->log;
  ((trail_object *)self)->log = NULL;
  WITHOUT_GIL(audit_log_close(log));
  Py_RETURN_NONE;
}

static void destroy(PyObject *object) {
  trail_object *self = (trail_object *)object;
  audit_log_close(self->log);
  PyBuffer_Release(&self->shared);
  free_instance(object);
}

static PyMethodDef methods[] = {
    {"record", WITH_KEYWORDS(record),
     "Counts a response, queues its line, and returns its result."},
    {"metrics", metrics, METH_NOARGS, "The counters, in Prometheus's text format."},
    {"close", close_log, METH_NOARGS, "Writes what is queued. Later responses are only counted."},
    {0},
};

PyType_Spec audit_trail_spec = {
    .name = "flipmark._core.AuditTrail",
    .basicsize = sizeof(trail_object),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}},
};
