/* What the byte-pair encoder needs, from Python's json and unicodedata. A failed call leaves its
 * exception set, which later calls and the encoder's caller look for. */
#include "binding.h"

#include <bpe/host.h>
#include <stdlib.h>

/* ---- JSON ---- */

static node node_of(PyObject *value) { return (node){.owner = value}; }
static PyObject *object_of(node value) { return (PyObject *)value.owner; }

bool host_read_json(slice file, node_visitor *read, void *context, char *error) {
  PyObject *json = PyImport_ImportModule("json");
  PyObject *root =
      json ? PyObject_CallMethod(json, "loads", "s#", file.bytes, (Py_ssize_t)file.length) : NULL;
  bool done = root && read(context, (slice){0}, node_of(root));
  if (PyErr_Occurred() &&
      (PyErr_ExceptionMatches(PyExc_ValueError) || PyErr_ExceptionMatches(PyExc_ArithmeticError) ||
       PyErr_ExceptionMatches(PyExc_RecursionError))) {
    PyErr_Clear();
    done = DAMAGED(error, "%s", "it is not valid JSON in UTF-8");
  }
  Py_XDECREF(root);
  Py_XDECREF(json);
  return done;
}

node_kind node_kind_of(node value) {
  PyObject *object = object_of(value);
  if (!object || object == Py_None) return NODE_NULL;
  if (PyBool_Check(object)) return object == Py_True ? NODE_TRUE : NODE_FALSE;
  if (PyUnicode_CheckExact(object)) return NODE_TEXT;
  if (PyList_CheckExact(object)) return NODE_LIST;
  return PyDict_CheckExact(object) ? NODE_OBJECT : NODE_NUMBER;
}

node node_member(node object, const char *name) {
  bool is_object = node_kind_of(object) == NODE_OBJECT;
  return node_of(is_object ? PyDict_GetItemString(object_of(object), name) : NULL);
}

slice node_text(node value) {
  Py_ssize_t length;
  const char *text =
      node_kind_of(value) == NODE_TEXT ? PyUnicode_AsUTF8AndSize(object_of(value), &length) : NULL;
  return text ? (slice){(const uint8_t *)text, (size_t)length} : slice_of("");
}

double node_number(node value) {
  return node_kind_of(value) == NODE_NUMBER ? PyFloat_AsDouble(object_of(value)) : 0;
}

bool node_each(node container, node_visitor *visit, void *context) {
  PyObject *object = object_of(container), *name, *item;
  node_kind kind = node_kind_of(container);
  for (Py_ssize_t i = 0; kind == NODE_LIST && i < PyList_Size(object); i++)
    if (!visit(context, (slice){0}, node_of(PyList_GetItem(object, i)))) return false;
  for (Py_ssize_t i = 0; kind == NODE_OBJECT && PyDict_Next(object, &i, &name, &item);)
    if (!visit(context, node_text(node_of(name)), node_of(item))) return false;
  return true;
}

/* ---- Normalization data. The GIL is taken once for a text, and only if NFC may change it. ---- */

struct normal_forms {
  PyGILState_STATE gil;
  PyObject *normalize, *combining, *nfc, *nfd;
};

normal_forms *normal_forms_open(void) {
  static _Thread_local normal_forms self;
  self = (normal_forms){.gil = PyGILState_Ensure()};
  PyObject *data = PyErr_Occurred() ? NULL : PyImport_ImportModule("unicodedata");
  if (data && (self.normalize = PyObject_GetAttrString(data, "normalize")) &&
      (self.combining = PyObject_GetAttrString(data, "combining")) &&
      (self.nfc = PyUnicode_FromString("NFC")))
    self.nfd = PyUnicode_FromString("NFD");
  Py_XDECREF(data);
  return &self;
}

bool normal_forms_close(normal_forms *self) {
  bool done = !PyErr_Occurred();
  Py_XDECREF(self->normalize);
  Py_XDECREF(self->combining);
  Py_XDECREF(self->nfc);
  Py_XDECREF(self->nfd);
  PyGILState_Release(self->gil);
  return done;
}

static PyObject *text_of(const uint32_t *codes, size_t count) {
  if (PyErr_Occurred()) return NULL;
  int little_endian = -1;
  return PyUnicode_DecodeUTF32((const char *)codes, (Py_ssize_t)(count * sizeof *codes), NULL,
                               &little_endian);
}

static size_t normalize(const normal_forms *self, PyObject *form, const uint32_t *codes,
                        size_t count, uint32_t parts[MOST_PARTS]) {
  PyObject *text = text_of(codes, count);
  PyObject *normal = text ? PyObject_CallFunctionObjArgs(self->normalize, form, text, NULL) : NULL;
  bool done = normal && PyUnicode_AsUCS4(normal, parts, MOST_PARTS, false);
  size_t length = done ? (size_t)PyUnicode_GetLength(normal) : 0;
  Py_XDECREF(text);
  Py_XDECREF(normal);
  return length;
}

size_t normal_decompose(normal_forms *self, uint32_t code, uint32_t parts[MOST_PARTS]) {
  return normalize(self, self->nfd, &code, 1, parts);
}

uint32_t normal_combining_class(normal_forms *self, uint32_t code) {
  PyObject *text = text_of(&code, 1);
  PyObject *order = text ? PyObject_CallFunctionObjArgs(self->combining, text, NULL) : NULL;
  uint32_t found = order ? (uint32_t)PyLong_AsLong(order) : 0;
  Py_XDECREF(text);
  Py_XDECREF(order);
  return found;
}

uint32_t normal_compose(normal_forms *self, uint32_t starter, uint32_t next) {
  uint32_t parts[MOST_PARTS];
  return normalize(self, self->nfc, (uint32_t[]){starter, next}, 2, parts) == 1 ? parts[0] : 0;
}
