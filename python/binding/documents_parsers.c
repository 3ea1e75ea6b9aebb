/* A child's parsers, from flipmark._documents_parsers. A child holds the GIL throughout. */
#include "documents_host.h"

#define PARSERS "flipmark._documents_parsers"

static const char *fault_of(PyObject *result) {
  Py_XDECREF(result);
  return result ? NULL : take_fault(DAMAGED_FILE);
}

static PyObject *bind(PyMethodDef *method, void *context) {
  PyObject *capsule = PyCapsule_New(context, NULL, NULL);
  PyObject *function = capsule ? PyCFunction_New(method, capsule) : NULL;
  Py_XDECREF(capsule);
  return function;
}

/* ---- Containers ---- */

static PyObject *file_of(whole_file file) {
  return file.descriptor >= 0 ? PyLong_FromLong(file.descriptor)
                              : PyBytes_FromStringAndSize(file.bytes, (Py_ssize_t)file.length);
}

static byte_source *open_gzip(byte_stream *packed) {
  return source_of(call_helper(PARSERS, "gunzip", "(N)", reader_of(packed)), packed, DAMAGED_FILE);
}

static byte_source *open_zstd(byte_stream *packed) {
  return source_of(call_helper(PARSERS, "unzstd", "(N)", reader_of(packed)), packed, DAMAGED_FILE);
}

static byte_source *open_parquet(whole_file file) {
  return source_of(call_helper(PARSERS, "parquet_rows", "(N)", file_of(file)), NULL, DAMAGED_FILE);
}

typedef struct {
  zip_archive base;
  PyObject *members; /* Of (name, size, function that opens it). */
} archive;

static PyObject *member_field(zip_archive *base, size_t index, Py_ssize_t field) {
  return PyTuple_GetItem(PyList_GetItem(((archive *)base)->members, (Py_ssize_t)index), field);
}

static const char *describe(zip_archive *base, size_t index, uint64_t *size) {
  *size = PyLong_AsUnsignedLongLongMask(member_field(base, index, 1));
  return PyBytes_AsString(member_field(base, index, 0));
}

static byte_source *open_member(zip_archive *base, size_t index) {
  return source_of(PyObject_CallNoArgs(member_field(base, index, 2)), NULL, DAMAGED_FILE);
}

static void close_archive(zip_archive *base) {
  Py_DECREF(((archive *)base)->members);
  free(base);
}

static const char *open_zip(whole_file file, zip_archive **opened) {
  archive *self = malloc(sizeof *self);
  if (!self) return NO_MEMORY;
  if (!(self->members = call_helper(PARSERS, "zip_members", "(N)", file_of(file)))) {
    free(self);
    return take_fault(DAMAGED_FILE);
  }
  self->base =
      (zip_archive){(size_t)PyList_Size(self->members), describe, open_member, close_archive};
  *opened = &self->base;
  return NULL;
}

/* ---- Tags ---- */

static PyObject *on_open(PyObject *capsule, PyObject *arguments) {
  enum { MOST_STRINGS = 256 };
  const tag_events *events = PyCapsule_GetPointer(capsule, NULL);
  const char *name, *attributes[MOST_STRINGS + 1];
  PyObject *given;
  if (!PyArg_ParseTuple(arguments, "sO!", &name, &PyList_Type, &given)) return NULL;
  Py_ssize_t count = 0;
  for (; count < PyList_Size(given) && count < MOST_STRINGS; count++)
    if (!(attributes[count] = PyUnicode_AsUTF8AndSize(PyList_GetItem(given, count), NULL)))
      return NULL;
  attributes[count] = NULL;
  events->open(events->context, name, attributes);
  return Py_NewRef(Py_None);
}

static PyObject *on_close(PyObject *capsule, PyObject *string) {
  const tag_events *events = PyCapsule_GetPointer(capsule, NULL);
  const char *name = PyUnicode_AsUTF8AndSize(string, NULL);
  if (name) events->close(events->context, name);
  return name ? Py_NewRef(Py_None) : NULL;
}

static PyObject *on_text(PyObject *capsule, PyObject *string) {
  const tag_events *events = PyCapsule_GetPointer(capsule, NULL);
  Py_ssize_t length;
  const char *text = PyUnicode_AsUTF8AndSize(string, &length);
  if (text) events->text(events->context, text, (size_t)length);
  return text ? Py_NewRef(Py_None) : NULL;
}

static const char *read_tags(const char *function, PyObject *source, const tag_events *events) {
  static PyMethodDef methods[] = {{"open", on_open, METH_VARARGS, NULL},
                                  {"close", on_close, METH_O, NULL},
                                  {"text", on_text, METH_O, NULL}};
  if (!source) return take_fault(NO_MEMORY);
  void *context = (void *)events;
  return fault_of(call_helper(PARSERS, function, "(NNNN)", source, bind(&methods[0], context),
                              bind(&methods[1], context), bind(&methods[2], context)));
}

static const char *read_xml(byte_stream *xml, const tag_events *events) {
  return read_tags("read_xml", reader_of(xml), events);
}

static const char *read_html(const char *page, size_t length, const tag_events *events) {
  return read_tags("read_html", PyUnicode_DecodeUTF8(page, (Py_ssize_t)length, NULL), events);
}

/* ---- Mail ---- */

static const char *read_mail(const char *message, size_t length, mail_visitor *visit,
                             void *context) {
  PyObject *parts = call_helper(PARSERS, "mail_parts", "(y#)", message, (Py_ssize_t)length);
  for (PyObject *fields; parts && !PyErr_Occurred() && (fields = PyIter_Next(parts));
       Py_DECREF(fields)) {
    mail_part part;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(fields, "yyyyyyyy#", &part.type, &part.charset, &part.format, &part.delsp,
                          &part.file_name, &part.disposition, &part.content_id, &part.body, &size))
      continue;
    part.length = (size_t)size;
    visit(context, &part);
  }
  const char *fault = PyErr_Occurred() ? take_fault(DAMAGED_FILE) : NULL;
  Py_XDECREF(parts);
  return fault;
}

/* ---- The child ---- */

static const char *advice(const char *missing) {
  return strcmp(missing, "zstd") ? "run 'pip install pyarrow'" : "run 'pip install zstandard'";
}

static PyObject *serve(PyObject *Py_UNUSED(module), PyObject *arguments) {
  int socket, has_zstd, has_parquet;
  if (!PyArg_ParseTuple(arguments, "ipp", &socket, &has_zstd, &has_parquet)) return NULL;
  documents_serve(socket, &(host_parsers){.open_gzip = open_gzip,
                                          .open_zstd = has_zstd ? open_zstd : NULL,
                                          .open_parquet = has_parquet ? open_parquet : NULL,
                                          .open_zip = open_zip,
                                          .read_xml = read_xml,
                                          .read_html = read_html,
                                          .read_mail = read_mail,
                                          .advice = advice});
  return Py_NewRef(Py_None);
}

bool documents_add(PyObject *module) {
  static PyMethodDef functions[] = {{"serve_documents", serve, METH_VARARGS, NULL}, {0}};
  return PyModule_AddFunctions(module, functions) == 0;
}
