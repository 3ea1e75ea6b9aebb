/* The vocabulary and the memory that samplers share, each in a capsule. */
#include "binding.h"

static void free_vocabulary(PyObject *capsule) {
  flipmark_vocabulary_free(PyCapsule_GetPointer(capsule, VOCABULARY_CAPSULE));
}
static void free_memory(PyObject *capsule) {
  flipmark_memory_free(PyCapsule_GetPointer(capsule, MEMORY_CAPSULE));
}

PyObject *new_vocabulary(PyObject *Py_UNUSED(module), PyObject *arguments) {
  flipmark_vocabulary_options options = {.size = sizeof options};
  Py_ssize_t length, ends_length, count;
  const char *ends, *controls;
  if (!PyArg_ParseTuple(arguments, "y#y#y#zz", &options.bytes, &length, &ends, &ends_length,
                        &controls, &count, &options.chat_template, &options.reasoning_end))
    return NULL;
  options.count = (size_t)count;
  options.ends = (const void *)ends;
  options.controls = (const bool *)controls;
  if (ends_length != 4 * count || (count && options.ends[count - 1] != length))
    return PyErr_Format(PyExc_ValueError, "the spellings do not fit their ends");
  flipmark_vocabulary *made = NULL;
  flipmark_status status;
  WITHOUT_GIL(status = flipmark_vocabulary_new(&options, &made));
  PyObject *capsule =
      status ? raise_status(status) : PyCapsule_New(made, VOCABULARY_CAPSULE, free_vocabulary);
  if (!capsule) flipmark_vocabulary_free(made);
  return capsule;
}

PyObject *new_memory(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  flipmark_memory *made = NULL;
  flipmark_status status = flipmark_memory_new(&made);
  PyObject *capsule =
      status ? raise_status(status) : PyCapsule_New(made, MEMORY_CAPSULE, free_memory);
  if (!capsule) flipmark_memory_free(made);
  return capsule;
}

void *shared_pointer(PyObject *holder, const char *kind) {
  PyObject *capsule = holder == Py_None ? NULL : PyObject_GetAttrString(holder, "_handle");
  void *pointer = capsule ? PyCapsule_GetPointer(capsule, kind) : NULL;
  Py_XDECREF(capsule);
  if (pointer || holder == Py_None) return pointer;
  PyErr_Clear();
  return PyErr_Format(PyExc_TypeError, "expected a %s, not %R", kind, Py_TYPE(holder));
}
