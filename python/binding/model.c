#include "binding.h"

static bool add_rows(PyObject *rows, flipmark_reading *reading) {
  logits_view view;
  if (!logits_open(&view, rows, Py_None, BATCH)) return false;
  flipmark_status status = FLIPMARK_OK;
  flipmark_logits row = view.first_row;
  PyThreadState *thread = PyEval_SaveThread();
  for (size_t i = 0; i < view.rows && !status; i++) {
    row.values = (const char *)view.first_row.values + (ptrdiff_t)i * view.row_stride;
    status = flipmark_reading_add(reading, &row);
  }
  PyEval_RestoreThread(thread);
  logits_close(&view);
  return !status;
}

static bool call(PyObject *read, const flipmark_token *ids, size_t count, size_t first,
                 flipmark_reading *reading) {
  PyObject *list = id_list_to_python(ids, count);
  PyObject *batches = list ? PyObject_CallFunction(read, "Nn", list, (Py_ssize_t)first) : NULL;
  bool going = batches != NULL;
  for (PyObject *rows; going && (rows = PyIter_Next(batches));) {
    going = add_rows(rows, reading);
    Py_DECREF(rows);
  }
  Py_XDECREF(batches);
  return going && !PyErr_Occurred();
}

static const char *read_window(void *read, const flipmark_token *ids, size_t count, size_t first,
                               flipmark_reading *reading) {
  PyGILState_STATE gil = PyGILState_Ensure();
  bool done = call(read, ids, count, first, reading);
  PyGILState_Release(gil);
  return done ? NULL : "it raised an exception";
}

bool model_attach(flipmark_detector *detector, PyObject *description, text_source *own) {
  flipmark_model model = {.size = sizeof model, .read = read_window};
  PyObject *spellings = Py_None;
  if (!PyArg_ParseTuple(description, "OOO&O&|O", &model.self, &own->object, convert_count,
                        &model.vocabulary, convert_count, &model.window, &spellings))
    return false;
  if (!(model.spellings = shared_pointer(spellings, VOCABULARY_CAPSULE)) && PyErr_Occurred())
    return false;
  flipmark_tokenizer tokenizer = text_source_callback(own);
  model.tokenizer = &tokenizer;
  flipmark_status status = flipmark_detector_set_model(detector, &model);
  if (status) raise_status(status);
  return !status;
}
