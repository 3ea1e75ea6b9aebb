/* Findings as Python objects, whose classes flipmark._records makes from the table of fields. */
#include "binding.h"

#include <fields.h>

#include <string.h>

/* Each class of list items, by the name of its list, and then these. */
static PyObject *classes, *result_class, *unchecked_class, *evidence_class;

static PyObject *set_classes(PyObject *Py_UNUSED(module), PyObject *arguments) {
  if (!PyArg_ParseTuple(arguments, "OOOO", &classes, &result_class, &unchecked_class,
                        &evidence_class))
    return NULL;
  Py_INCREF(arguments); /* It holds them for good. */
  Py_RETURN_NONE;
}

static bool append_new(PyObject *list, PyObject *item) {
  bool done = item && !PyList_Append(list, item);
  Py_XDECREF(item);
  return done;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the table. */
static PyObject *describe(const field *fields) {
  static const char *const types[] = {
      [FIELD_TEXT] = "str", [FIELD_INTEGER] = "int", [FIELD_REAL] = "float", [FIELD_LIST] = "list"};
  static const char *const presences[] = {[FIELD_ALWAYS] = "always",
                                          [FIELD_IF_SET] = "if set",
                                          [FIELD_ANY_TIME] = "any time",
                                          [FIELD_INSTEAD] = "instead"};
  PyObject *list = PyList_New(0);
  for (; list && fields && fields->name; fields++)
    if (!append_new(list, Py_BuildValue("sssN", fields->name, types[fields->type],
                                        presences[fields->presence], describe(fields->members))))
      Py_CLEAR(list);
  return list;
}

static PyObject *finding_fields(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  return describe(FINDING_FIELDS);
}

/* It takes the list of values, which may be NULL. */
static PyObject *make(PyObject *class, PyObject *values) {
  PyObject *arguments = values ? PyList_AsTuple(values) : NULL;
  PyObject *made = arguments ? PyObject_CallObject(class, arguments) : NULL;
  Py_XDECREF(arguments);
  Py_XDECREF(values);
  return made;
}

static PyObject *values_of(const field *fields, const field_record *record);

/* NOLINTNEXTLINE(misc-no-recursion) */
static PyObject *value_of(const field *which, const field_record *record) {
  field_value value = which->read(record);
  if (!value.is_set) return Py_NewRef(Py_None);
  switch (which->type) {
  case FIELD_TEXT:
    return PyUnicode_DecodeUTF8(value.text, (Py_ssize_t)strlen(value.text), "replace");
  case FIELD_INTEGER: return PyLong_FromLongLong(value.integer);
  case FIELD_REAL: return PyFloat_FromDouble(value.real);
  case FIELD_LIST: break;
  }
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && i < (size_t)value.integer; i++) {
    field_record inner = which->record_at(record, i);
    PyObject *class = PyMapping_GetItemString(classes, which->name);
    if (!class || !append_new(list, make(class, values_of(which->members, &inner)))) Py_CLEAR(list);
    Py_XDECREF(class);
  }
  return list;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static PyObject *values_of(const field *fields, const field_record *record) {
  PyObject *values = PyList_New(0);
  for (; values && fields->name; fields++)
    if (field_applies(fields, record) && !append_new(values, value_of(fields, record)))
      Py_CLEAR(values);
  return values;
}

static PyObject *evidence_of(const flipmark_finding *finding) {
  const flipmark_result *result = finding->result;
  if (!result->evidence) return Py_NewRef(Py_None);
  PyObject *list = PyList_New(0);
  Py_ssize_t end = 0;
  for (size_t i = 0, byte = 0; list && i < result->tokens; i++) {
    const flipmark_evidence *each = &result->evidence[i];
    Py_ssize_t start = end;
    for (; byte < each->end_byte; byte++) end += (finding->text[byte] & 0xC0) != 0x80;
    end += !finding->text;
    PyObject *values = Py_BuildValue("[nndO]", start, end, (double)each->excess,
                                     each->scored ? Py_True : Py_False);
    if (!append_new(list, make(evidence_class, values))) Py_CLEAR(list);
  }
  return list;
}

PyObject *finding_to_python(const flipmark_finding *finding, PyObject *text) {
  field_record record = record_of(finding);
  PyObject *values = values_of(FINDING_FIELDS, &record);
  if (!values || !finding->result) return make(unchecked_class, values);
  char explanation[FLIPMARK_FINDING_EXPLANATION_SIZE];
  flipmark_finding_explain(finding, explanation);
  if (!append_new(values, PyBool_FromLong(finding->result->cleaned)) ||
      !append_new(values, PyUnicode_FromString(explanation)) || PyList_Append(values, text) ||
      !append_new(values, evidence_of(finding)))
    Py_CLEAR(values);
  return make(result_class, values);
}

PyMethodDef finding_functions[] = {{"finding_fields", finding_fields, METH_NOARGS, NULL},
                                   {"set_finding_classes", set_classes, METH_VARARGS, NULL},
                                   {0}};
