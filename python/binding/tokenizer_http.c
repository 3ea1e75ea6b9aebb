/* What a download needs, from flipmark._tokenizer_http. The GIL is held. An OSError is a failed
 * exchange, and any other exception stays set for the opener's caller. */
#include "binding.h"

#include <tokenizer/host.h>

static bool explain(char *error) {
  if (!PyErr_ExceptionMatches(PyExc_OSError)) return FAILED(error, "it was interrupted");
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  PyObject *words = PyObject_Str(value);
  const char *cause = words ? PyUnicode_AsUTF8AndSize(words, NULL) : NULL;
  set_message(error, "%.300s", cause ? cause : "");
  Py_XDECREF(words);
  Py_XDECREF(type);
  Py_XDECREF(value);
  Py_XDECREF(traceback);
  return false;
}

bool host_http(const http_request *request, http_response *response, char *error) {
  PyObject *host = PyErr_Occurred() ? NULL : PyImport_ImportModule("flipmark._tokenizer_http");
  PyObject *answer =
      host ? PyObject_CallMethod(host, "exchange", "yyysii", request->url, request->token,
                                 request->head_only ? "HEAD" : "GET", HTTP_AGENT,
                                 HTTP_PATIENCE_SECONDS, TOKENIZER_JSON_LIMIT)
           : NULL;
  slice headers, location, body;
  bool ok = (answer &&
             PyArg_ParseTuple(answer, "ly#s#y#", &response->status, &headers.bytes, &headers.length,
                              &location.bytes, &location.length, &body.bytes, &body.length)) ||
            explain(error);
  ok = ok && ((append(&response->headers, headers) && append(&response->location, location) &&
               append(&response->body, body)) ||
              FAILED(error, OUT_OF_MEMORY));
  Py_XDECREF(answer);
  Py_XDECREF(host);
  return ok;
}

bool host_wait(unsigned seconds) {
  PyObject *time = PyImport_ImportModule("time");
  PyObject *done = time ? PyObject_CallMethod(time, "sleep", "I", seconds) : NULL;
  Py_XDECREF(done);
  Py_XDECREF(time);
  return done;
}
