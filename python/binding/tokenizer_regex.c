/* Split patterns for the encoder, by Python's `re`. It runs only those of our own table, for GGUF
 * files: a tokenizer.json with a pattern of its own is left to `tokenizers`. */
#include "binding.h"

#include <bpe/split.h>
#include <stdlib.h>

/* All the cuts of one text are found at once, and handed out in batches. */
struct regex_memory {
  id_list ends;
  size_t next;
};

regex *regex_compile(const char *pattern, bool is_ours, char *error) {
  if (is_ours) return (regex *)pattern;
  set_message(error, "the split pattern '%.400s'" NOT_SUPPORTED, pattern);
  return NULL;
}

static bool find_ends(const regex *self, slice text, id_list *ends) {
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *host = PyErr_Occurred() ? NULL : PyImport_ImportModule("flipmark._tokenizer_regex");
  PyObject *found = host ? PyObject_CallMethod(host, "piece_ends", "ss#", (const char *)self,
                                               text.bytes, (Py_ssize_t)text.length)
                         : NULL;
  bool ok = found && id_list_read(ends, found);
  Py_XDECREF(found);
  Py_XDECREF(host);
  PyGILState_Release(gil);
  return ok;
}

size_t regex_split(const regex *self, regex_memory **memory, slice text, uint32_t *cuts) {
  if (!*memory && !(*memory = calloc(1, sizeof **memory))) return 0;
  regex_memory *found = *memory;
  if (!cuts[0]) {
    found->next = 0;
    if (!find_ends(self, text, &found->ends)) return 0;
  }
  size_t count = lesser(found->ends.count - found->next, WORD_BATCH);
  for (size_t i = 1; i <= count; i++) cuts[i] = (uint32_t)found->ends.items[found->next++];
  return count;
}

void regex_free(UNUSED regex *self) {}

void regex_memory_free(regex_memory *memory) {
  if (memory) free(memory->ends.items);
  free(memory);
}
