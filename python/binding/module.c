#include "binding.h"

#include <audit.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

PyTypeObject *key_type, *sampler_type, *tokenizer_type;
PyObject *tokenizer_error;
static PyTypeObject *checker_type, *audit_trail_type;
static PyObject *key_file_error, *unmarkable_error;

static PyObject *exception_for(flipmark_status status) {
  switch (status) {
  case FLIPMARK_ERROR_MEMORY: return PyExc_MemoryError;
  case FLIPMARK_ERROR_KEY: return key_file_error;
  case FLIPMARK_ERROR_TOKENIZER: return tokenizer_error;
  case FLIPMARK_ERROR_UNMARKABLE: return unmarkable_error;
  default: return PyExc_ValueError;
  }
}

PyObject *raise_status(flipmark_status status) {
  int cause = errno;
  if (PyErr_Occurred()) return NULL;
  PyObject *message = PyUnicode_DecodeFSDefault(flipmark_last_error());
  if (!message) return NULL;
  /* Given errno, OSError picks its own subclass, such as FileExistsError. */
  PyObject *error = status == FLIPMARK_ERROR_SYSTEM
                        ? PyObject_CallFunction(PyExc_OSError, "iO", cause, message)
                        : PyObject_CallFunction(exception_for(status), "O", message);
  if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
  Py_XDECREF(error);
  Py_DECREF(message);
  return NULL;
}

PyObject *none_or_raise(flipmark_status status) {
  return status ? raise_status(status) : Py_NewRef(Py_None);
}

int convert_count(PyObject *number, void *uint32) {
  int overflow;
  long value = PyLong_AsLongAndOverflow(number, &overflow);
  if (value >= 0 && value <= INT32_MAX) {
    *(uint32_t *)uint32 = (uint32_t)value;
    return 1;
  }
  if (!PyErr_Occurred())
    PyErr_Format(PyExc_ValueError, "%R is out of range: ids and counts go from 0 to 2^31 - 1",
                 number);
  return 0;
}

bool claim(bool *busy, const char *what) {
  if (*busy) {
    PyErr_Format(PyExc_RuntimeError, "this %s is already in use: give each thread or row its own",
                 what);
    return false;
  }
  return *busy = true;
}

void free_instance(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(type);
}

static PyObject *backends(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  PyObject *names = PyList_New(0);
  for (size_t i = 0; names && flipmark_backend_name(i); i++) {
    PyObject *name = PyUnicode_FromString(flipmark_backend_name(i));
    if (!name || PyList_Append(names, name)) Py_CLEAR(names);
    Py_XDECREF(name);
  }
  return names;
}

static PyObject *hide_secrets(PyObject *Py_UNUSED(module), PyObject *message) {
  PyObject *bytes = PyUnicode_AsEncodedString(message, "utf-8", "backslashreplace");
  char *copy = bytes ? strdup(PyBytes_AsString(bytes)) : NULL;
  if (bytes && !copy) PyErr_NoMemory();
  Py_XDECREF(bytes);
  if (!copy) return NULL;
  PyObject *hidden = flipmark_hide_secrets(copy) ? PyUnicode_FromString(copy) : Py_NewRef(message);
  free(copy);
  return hidden;
}

static PyMethodDef functions[] = {
    {"hide_secrets", hide_secrets, METH_O, NULL},
    {"backends", backends, METH_NOARGS, "The back ends that this CPU can run, fastest first."},
    {"new_vocabulary", new_vocabulary, METH_VARARGS, NULL},
    {"new_memory", new_memory, METH_NOARGS, NULL},
    {"choose_batch", choose_batch, METH_VARARGS, NULL},
    {0},
};

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type) {
  *type = (PyTypeObject *)PyType_FromSpec(spec);
  return *type && !PyModule_AddType(module, *type);
}

static bool add_error(PyObject *module, const char *name, const char *doc, PyObject **error) {
  *error = PyErr_NewExceptionWithDoc(name, doc, PyExc_ValueError, NULL);
  return *error && !PyModule_AddObjectRef(module, strchr(name, '.') + 1, *error);
}

PyMODINIT_FUNC PyInit__core(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "flipmark._core", .m_size = -1,
                                   .m_methods = functions};
  PyObject *module = PyModule_Create(&definition);
  if (module && add_type(module, &key_spec, &key_type) &&
      add_type(module, &sampler_spec, &sampler_type) &&
      add_type(module, &tokenizer_spec, &tokenizer_type) &&
      add_type(module, &audit_trail_spec, &audit_trail_type) &&
      !PyModule_AddIntConstant(module, "AUDIT_COUNTERS_SIZE", sizeof(audit_counters)) &&
      add_type(module, &checker_spec, &checker_type) &&
      !PyModule_AddFunctions(module, shortlist_functions) &&
      !PyModule_AddFunctions(module, finding_functions) && documents_add(module) &&
      add_error(module, "flipmark.KeyFileError", "A key file is damaged, or is no key file.",
                &key_file_error) &&
      add_error(module, "flipmark.TokenizerError",
                "The tokenizer is missing, failed, or is not the key's.", &tokenizer_error) &&
      add_error(module, "flipmark.UnmarkableError", "These settings would leave the text unmarked.",
                &unmarkable_error) &&
      !PyModule_AddStringConstant(module, "NEUTRAL_PROMPT", FLIPMARK_NEUTRAL_PROMPT) &&
      !PyModule_AddStringConstant(module, "VERSION", FLIPMARK_VERSION))
    return module;
  Py_XDECREF(module);
  return NULL;
}
