/* The host of text/signer.h, from flipmark._signatures. As in text_host.c, these are called with or
 * without the GIL, and an exception stays set. */
#include "binding.h"

#include <common.h>
#include <signer.h>

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Each of the module's functions returns bytes. They come back as a copy, to free. */
static flipmark_status call(const char *name, char **answer, size_t *length, const char *format,
                            ...) {
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *module = PyErr_Occurred() ? NULL : PyImport_ImportModule("flipmark._signatures");
  PyObject *function = module ? PyObject_GetAttrString(module, name) : NULL;
  va_list values;
  va_start(values, format);
  PyObject *arguments = function ? Py_VaBuildValue(format, values) : NULL;
  va_end(values);
  PyObject *returned = arguments ? PyObject_CallObject(function, arguments) : NULL;
  const char *bytes = returned ? PyBytes_AsString(returned) : NULL;
  *length = bytes ? (size_t)PyBytes_Size(returned) : 0;
  *answer = bytes ? text_copy(bytes, *length) : NULL;
  Py_XDECREF(returned);
  Py_XDECREF(arguments);
  Py_XDECREF(function);
  Py_XDECREF(module);
  PyGILState_Release(gil);
  if (*answer) return FLIPMARK_OK;
  return bytes ? TEXT_FAIL_MEMORY() : TEXT_FAIL(ARGUMENT, "Python raised an exception");
}

static flipmark_status take(char *answer, size_t length, void *out, size_t wanted) {
  if (length == wanted) memcpy(out, answer, wanted);
  free(answer);
  return length == wanted ? FLIPMARK_OK : TEXT_FAIL(ARGUMENT, "PyNaCl gave %zu bytes", length);
}

flipmark_status host_public_key(const uint8_t seed[32], uint8_t public_key[32]) {
  char *answer;
  size_t size;
  TEXT_TRY(call("public_key", &answer, &size, "(y#)", seed, (Py_ssize_t)32));
  return take(answer, size, public_key, 32);
}

flipmark_status host_sign(const uint8_t seed[32], const char *message, size_t length,
                          uint8_t signature[FLIPMARK_SIGNATURE_SIZE]) {
  char *answer;
  size_t size;
  TEXT_TRY(
      call("sign", &answer, &size, "(y#y#)", seed, (Py_ssize_t)32, message, (Py_ssize_t)length));
  return take(answer, size, signature, FLIPMARK_SIGNATURE_SIZE);
}

flipmark_status host_verify(const uint8_t public_key[32], const char *message, size_t length,
                            const uint8_t signature[FLIPMARK_SIGNATURE_SIZE], bool *is_valid) {
  char *answer;
  size_t size;
  TEXT_TRY(call("verify", &answer, &size, "(y#y#y#)", public_key, (Py_ssize_t)32, message,
                (Py_ssize_t)length, signature, (Py_ssize_t)FLIPMARK_SIGNATURE_SIZE));
  *is_valid = size == 1 && *answer == 1;
  free(answer);
  return FLIPMARK_OK;
}

flipmark_status host_compose(const char *text, size_t length, char **composed,
                             size_t *composed_length) {
  return call("compose", composed, composed_length, "(y#)", text, (Py_ssize_t)length);
}
