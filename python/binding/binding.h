/* What the files of flipmark._core share. A function that fails leaves a Python exception set. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <bpe/tokenizer.h>
#include <flipmark_text.h>

/* Runs a statement while other Python threads go on. */
#define WITHOUT_GIL(statement)                                                                     \
  do {                                                                                             \
    PyThreadState *saved_thread = PyEval_SaveThread();                                             \
    statement;                                                                                     \
    PyEval_RestoreThread(saved_thread);                                                            \
  } while (0)

#define WITH_KEYWORDS(function)                                                                    \
  (PyCFunction)(void (*)(void))(function), METH_VARARGS | METH_KEYWORDS

/* ---- module.c ---- */

extern PyTypeObject *key_type, *sampler_type, *tokenizer_type;
extern PyObject *tokenizer_error;

/* Raises the exception for a failure, unless a callback has raised its own. Returns NULL. */
PyObject *raise_status(flipmark_status status);
PyObject *none_or_raise(flipmark_status status);
/* An "O&" converter for an integer that fits 31 bits and no sign. */
int convert_count(PyObject *number, void *uint32);
/* Marks an object as in use, since its calls release the GIL. Fails if it already is. */
bool claim(bool *busy, const char *what);
void free_instance(PyObject *self);

/* ---- arrays.c ---- */

typedef struct {
  flipmark_token *items;
  size_t count, capacity;
} id_list;

/* Replaces the list with a sequence, array or tensor of integers. The caller frees `items`. */
bool id_list_read(id_list *list, PyObject *source);
PyObject *id_list_to_python(const flipmark_token *ids, size_t count);

typedef struct {
  flipmark_logits first_row;
  size_t rows;
  ptrdiff_t row_stride;
  Py_buffer buffer;
  void *packed; /* A copy, made only of a layout that the core cannot address. */
  id_list ids;
} logits_view;

typedef enum { ONE_ROW, ONE_WRITABLE_ROW, BATCH } logits_use;

/* `ids` is None, or names the token of each column. Close only a view that opened. */
bool logits_open(logits_view *view, PyObject *logits, PyObject *ids, logits_use use);
void logits_close(logits_view *view);

/* ---- tokenizer.c ---- */

extern PyType_Spec tokenizer_spec;

/* A Tokenizer keeps its idle encoders, whose caches of words stay warm. NULL if memory ran out. */
encoder *tokenizer_lend(PyObject *self);
void tokenizer_take_back(PyObject *self, encoder *lent);

/* ---- text_source.c ---- */

/* A Tokenizer, or any callable (text, with_ends) -> (ids, ends), as the core's tokenizer. */
typedef struct {
  PyObject *object; /* Borrowed. */
  encoder *lent;
  size_t longest;
  id_list ids, ends;
} text_source;

/* These two need the GIL, and the callback does not. */
flipmark_tokenizer text_source_callback(text_source *self);
void text_source_clear(text_source *self);

/* ---- model.c ---- */

/* `description` is (read, encode, vocabulary, window), and for word keys a Vocabulary too. `read`
 * takes (ids, first), and returns an iterator over batches of logits. `own` becomes the model's
 * tokenizer. Both must outlive the detector. */
bool model_attach(flipmark_detector *detector, PyObject *description, text_source *own);

/* ---- audit.c ---- */

extern PyType_Spec audit_trail_spec;

/* ---- findings.c ---- */

extern PyMethodDef finding_functions[];

/* A Result, which keeps `text`, or an Unchecked. */
PyObject *finding_to_python(const flipmark_finding *finding, PyObject *text);

/* ---- key.c, sampler.c, checker.c ---- */

extern PyType_Spec key_spec, sampler_spec, checker_spec;

const flipmark_key *key_unwrap(PyObject *key);
flipmark_sampler *sampler_unwrap(PyObject *sampler);
PyObject *choose_batch(PyObject *module, PyObject *arguments);

/* ---- shortlist.c ---- */

extern PyMethodDef shortlist_functions[];

/* ---- vocabulary.c ---- */

#define VOCABULARY_CAPSULE "flipmark.Vocabulary"
#define MEMORY_CAPSULE "flipmark.Memory"

PyObject *new_vocabulary(PyObject *module, PyObject *arguments);
PyObject *new_memory(PyObject *module, PyObject *nothing);
/* What a Vocabulary or a Memory holds. None gives NULL with no exception. */
void *shared_pointer(PyObject *holder, const char *kind);

/* ---- documents_parsers.c ---- */

bool documents_add(PyObject *module);
