/* text/host.h, from Python's own runtime. These are called with or without the GIL. An exception
 * stays set, and is raised in place of the library's message. */
#include "binding.h"

#include <common.h>
#include <host.h>

#include <stdlib.h>
#include <string.h>

const char HOST_TOKENIZER_OPTION[] = "tokenizer=";

static flipmark_status status_of(bool done) {
  return done ? FLIPMARK_OK : TEXT_FAIL(ARGUMENT, "Python raised an exception");
}

flipmark_status host_open_tokenizer(const char *name, host_tokenizer **opened) {
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *module = PyErr_Occurred() ? NULL : PyImport_ImportModule("flipmark._tokenizer");
  *opened = module ? (host_tokenizer *)PyObject_CallMethod(module, "open_encoder", "N",
                                                           PyUnicode_DecodeFSDefault(name))
                   : NULL;
  Py_XDECREF(module);
  PyGILState_Release(gil);
  return status_of(*opened);
}

void host_close_tokenizer(host_tokenizer *opened) {
  PyGILState_STATE gil = PyGILState_Ensure();
  Py_DECREF((PyObject *)opened);
  PyGILState_Release(gil);
}

flipmark_status host_start_encoder(host_tokenizer *source, flipmark_tokenizer *started) {
  text_source *own = calloc(1, sizeof *own);
  if (!own) return TEXT_FAIL_MEMORY();
  own->object = (PyObject *)source;
  PyGILState_STATE gil = PyGILState_Ensure();
  bool may_start = !PyErr_Occurred();
  if (may_start) *started = text_source_callback(own);
  PyGILState_Release(gil);
  if (!may_start) free(own);
  return status_of(may_start);
}

void host_end_encoder(const flipmark_tokenizer *started) {
  PyGILState_STATE gil = PyGILState_Ensure();
  text_source_clear(started->self);
  PyGILState_Release(gil);
  free(started->self);
}

flipmark_status host_hmac_sha256(const uint8_t secret[32], const char *bytes, size_t length,
                                 uint8_t code[32]) {
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *module = PyImport_ImportModule("hmac");
  PyObject *digest = module ? PyObject_CallMethod(module, "digest", "y#y#s", secret, (Py_ssize_t)32,
                                                  bytes, (Py_ssize_t)length, "sha256")
                            : NULL;
  const char *made = digest ? PyBytes_AsString(digest) : NULL;
  if (made) memcpy(code, made, 32);
  Py_XDECREF(digest);
  Py_XDECREF(module);
  PyGILState_Release(gil);
  return status_of(made);
}
