/* What the readers of documents need in every process, from flipmark._documents. Its functions are
 * called without the GIL. */
#include "documents_host.h"

#include <documents/buffer.h>
#include <documents/programs.h>

#define HELPERS "flipmark._documents"

PyObject *call_helper(const char *module, const char *function, const char *format, ...) {
  va_list values;
  va_start(values, format);
  PyObject *arguments = Py_VaBuildValue(format, values);
  va_end(values);
  PyObject *owner = arguments ? PyImport_ImportModule(module) : NULL;
  PyObject *callable = owner ? PyObject_GetAttrString(owner, function) : NULL;
  PyObject *result = callable ? PyObject_CallObject(callable, arguments) : NULL;
  Py_XDECREF(callable);
  Py_XDECREF(owner);
  Py_XDECREF(arguments);
  return result;
}

const char *take_fault(const char *usual) {
  const struct {
    PyObject *exception;
    const char *fault;
  } meanings[] = {
      {PyExc_KeyboardInterrupt, CANCELLED},  {PyExc_MemoryError, NO_MEMORY},
      {PyExc_RecursionError, TOO_DEEP},      {PyExc_EOFError, CUT_OFF},
      {PyExc_PermissionError, HAS_PASSWORD}, {PyExc_NotImplementedError, UNKNOWN_METHOD},
      {PyExc_ReferenceError, HAS_ENTITIES}};
  const char *fault = usual;
  for (size_t i = 0; i < ELEMENTS(meanings); i++)
    if (PyErr_ExceptionMatches(meanings[i].exception)) fault = meanings[i].fault;
  PyErr_Clear();
  if (fault == CANCELLED) PyErr_SetInterrupt(); /* For the reader's caller to find. */
  return fault;
}

/* ---- Streams ---- */

static PyObject *read_block(PyObject *capsule, PyObject *Py_UNUSED(nothing)) {
  byte_stream *stream = PyCapsule_GetPointer(capsule, NULL);
  WITHOUT_GIL(stream_want(stream, 1));
  size_t count = least(stream->available, STREAM_BLOCK);
  PyObject *bytes = PyBytes_FromStringAndSize(stream->next, (Py_ssize_t)count);
  stream_skip(stream, count);
  return bytes;
}

PyObject *reader_of(byte_stream *stream) {
  static PyMethodDef method = {"read", read_block, METH_NOARGS, NULL};
  PyObject *capsule = PyCapsule_New(stream, NULL, NULL);
  PyObject *function = capsule ? PyCFunction_New(&method, capsule) : NULL;
  Py_XDECREF(capsule);
  return function;
}

typedef struct {
  byte_source base;
  PyObject *chunks, *chunk;
  char *bytes;
  Py_ssize_t left;
  const byte_stream *inner;
  const char *usual_fault;
} chunk_source;

static size_t read_chunk(byte_source *base, char *into, size_t room) {
  chunk_source *self = (chunk_source *)base;
  PyGILState_STATE gil = PyGILState_Ensure();
  while (!self->left) {
    Py_XDECREF(self->chunk);
    self->chunk = PyIter_Next(self->chunks);
    if (self->chunk && PyBytes_AsStringAndSize(self->chunk, &self->bytes, &self->left) == 0)
      continue;
    if (PyErr_Occurred()) base->problem = take_fault(self->usual_fault);
    if (self->inner && self->inner->problem) base->problem = self->inner->problem;
    break;
  }
  PyGILState_Release(gil);
  size_t count = least(room, (size_t)self->left);
  if (!count) return 0;
  memcpy(into, self->bytes, count);
  self->bytes += count;
  self->left -= (Py_ssize_t)count;
  return count;
}

static void close_chunks(byte_source *base) {
  chunk_source *self = (chunk_source *)base;
  PyGILState_STATE gil = PyGILState_Ensure();
  Py_XDECREF(self->chunk);
  Py_XDECREF(self->chunks);
  PyGILState_Release(gil);
  free(self);
}

byte_source *source_of(PyObject *chunks, const byte_stream *inner, const char *usual_fault) {
  const char *problem = chunks ? NULL : take_fault(usual_fault);
  chunk_source *self = malloc(sizeof *self);
  if (!self) {
    Py_XDECREF(chunks);
    return NULL;
  }
  *self = (chunk_source){.base = {read_chunk, close_chunks, problem},
                         .chunks = chunks,
                         .inner = inner,
                         .usual_fault = usual_fault};
  return &self->base;
}

/* ---- Encodings ---- */

byte_source *host_decode(byte_stream *encoded, const char *encoding) {
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *chunks = call_helper(HELPERS, "decode", "(Ns)", reader_of(encoded), encoding);
  if (!chunks) take_fault(NULL);
  byte_source *source = chunks ? source_of(chunks, encoded, UNDECODABLE) : NULL;
  PyGILState_Release(gil);
  return source;
}

bool is_utf8(const char *text, size_t length) {
  size_t ascii = 0;
  while (ascii < length && !(text[ascii] & 0x80)) ascii++;
  if (ascii == length) return true;
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *decoded = PyUnicode_DecodeUTF8(text + ascii, (Py_ssize_t)(length - ascii), NULL);
  if (!decoded) PyErr_Clear();
  Py_XDECREF(decoded);
  PyGILState_Release(gil);
  return decoded != NULL;
}

/* ---- JSON. The tree's state is a list, which keeps its strings alive ---- */

static const char *spell(const json_tree *tree, PyObject *string, uint32_t *length) {
  Py_ssize_t size = 0;
  const char *text = PyUnicode_AsUTF8AndSize(string, &size);
  if (!text) {
    PyErr_Clear();
    PyObject *mended = call_helper(HELPERS, "without_lone_surrogates", "(O)", string);
    if (mended && PyList_Append(tree->host, mended) == 0)
      text = PyUnicode_AsUTF8AndSize(mended, &size);
    Py_XDECREF(mended);
  }
  *length = (uint32_t)size;
  return text;
}

static const char *add_value(json_tree *tree, PyObject *value, PyObject *name, unsigned depth);

static const char *add_elements(json_tree *tree, PyObject *list, unsigned depth) {
  const char *fault = NULL;
  bool are_ids = true;
  for (Py_ssize_t i = 0; !fault && i < PyList_Size(list); i++) {
    PyObject *element = PyList_GetItem(list, i);
    long id = PyLong_CheckExact(element) ? PyLong_AsLongAndOverflow(element, &(int){0}) : -1;
    are_ids = are_ids && id >= 0 && id < FLIPMARK_TOKEN_LIMIT;
    fault = are_ids ? json_add_id(tree, (uint32_t)id) : add_value(tree, element, NULL, depth);
  }
  return fault;
}

static json_kind kind_of(PyObject *value) {
  if (PyUnicode_CheckExact(value)) return VALUE_STRING;
  if (PyTuple_CheckExact(value)) return VALUE_OBJECT;
  if (PyList_CheckExact(value)) return VALUE_LIST;
  return value == Py_None ? VALUE_NULL : value == Py_True ? VALUE_TRUE : VALUE_OTHER;
}

static const char *add_value(json_tree *tree, PyObject *value, PyObject *name, unsigned depth) {
  json_value added = {.kind = kind_of(value)};
  if ((name && !(added.name = spell(tree, name, &added.name_length))) ||
      (added.kind == VALUE_STRING && !(added.text = spell(tree, value, &added.length))))
    return take_fault(NO_MEMORY);
  size_t place = tree->count;
  const char *fault = json_add(tree, added, depth);
  if (fault) return fault;
  if (added.kind == VALUE_LIST) fault = add_elements(tree, value, depth + 1);
  for (Py_ssize_t i = 0; !fault && added.kind == VALUE_OBJECT && i < PyTuple_Size(value); i++) {
    PyObject *member = PyTuple_GetItem(value, i);
    fault = add_value(tree, PyTuple_GetItem(member, 1), PyTuple_GetItem(member, 0), depth + 1);
  }
  json_end(tree, place);
  return fault;
}

const char *host_parse_json(json_tree *tree, const char *bytes, size_t length) {
  PyGILState_STATE gil = PyGILState_Ensure();
  Py_XDECREF((PyObject *)tree->host);
  PyObject *text = PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)length, NULL);
  tree->host = text ? call_helper(HELPERS, "parse_json", "(O)", text) : NULL;
  const char *fault = tree->host ? add_value(tree, PyList_GetItem(tree->host, 0), NULL, 0)
                                 : take_fault(text ? NOT_JSON : NOT_UTF8);
  Py_XDECREF(text);
  PyGILState_Release(gil);
  return fault;
}

void host_free_json(void *state) {
  PyGILState_STATE gil = PyGILState_Ensure();
  Py_DECREF((PyObject *)state);
  PyGILState_Release(gil);
}

/* ---- Children ---- */

const char *host_start_child(int socket, pid_t *child) {
  PyGILState_STATE gil = PyGILState_Ensure();
  const char *program, *script;
  PyObject *command = call_helper(HELPERS, "child_command", "()");
  bool has_started =
      command && PyArg_ParseTuple(command, "yy", &program, &script) &&
      !spawn_program((const char *[]){program, "-c", script, NULL}, socket, false, child);
  if (PyErr_Occurred()) take_fault(NULL);
  Py_XDECREF(command);
  PyGILState_Release(gil);
  return has_started ? NULL : "it needs a second Python process, and sys.executable does not start";
}
