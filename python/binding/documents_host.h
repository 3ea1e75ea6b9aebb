/* What the two halves of the documents' host share. All of it needs the GIL. */
#pragma once

#include "binding.h"

#include <documents/host.h>
#include <stdlib.h>
#include <string.h>

/* Calls a function of a module. The format is Py_BuildValue's, of a tuple. */
PyObject *call_helper(const char *module, const char *function, const char *format, ...);
/* Clears the exception, and returns the fault that it stands for. */
const char *take_fault(const char *usual);
/* A function that returns the stream's next bytes, and b"" at its end. */
PyObject *reader_of(byte_stream *stream);
/* The bytes that an iterator yields. It takes the reference, which may be NULL for an exception.
 * `inner` is the stream that the iterator reads, if there is one. */
byte_source *source_of(PyObject *chunks, const byte_stream *inner, const char *usual_fault);
