/* A reader's state: a queue of open files, which it reads itself or has children read. */
#pragma once

#include "child.h"

enum { MOST_CHILDREN = 16, FILES_A_CHILD = 8, MOST_OPEN = MOST_CHILDREN * FILES_A_CHILD };

typedef struct {
  char *path;
  byte_buffer source_name;
  int descriptor;
  bool is_pipe;
  const char *problem, *reason_to_skip; /* With either, nothing is read. */
  plain_source source;
  reading job;
  input in;
  task work;
  child **parser; /* Its place among the reader's children, once it has been sent. */
  bool has_answered;
  uint64_t bytes_read;
} open_file;

struct document_reader {
  document_options options;
  const char *const *paths;
  size_t path_count;
  file_walk walk;
  uint64_t given_bytes, earlier_bytes;
  bool out_of_memory, is_cancelled;
  json_tree json;

  open_file *files[MOST_OPEN]; /* A circular queue. */
  size_t first_file, file_count;
  document_item *items; /* Read, and not yet handed out. */
  size_t first_item, item_count, item_capacity;

  child *children[MOST_CHILDREN];
  size_t child_count; /* How many it may have. */
  unsigned seconds;
  double waited;
};

static inline open_file *queued_file(const document_reader *reader, size_t place) {
  return reader->files[(reader->first_file + place) % MOST_OPEN];
}

/* ---- delegate.c ---- */

/* Waits a tenth of a second at most. True if there is something to read, or an end. */
bool wait_briefly(document_reader *reader, int descriptor);
/* Sends the file to the least busy child, or sets its problem. */
void delegate(document_reader *reader, open_file *file);
/* Takes the first file's next item from its child. False at its end. */
bool collect(document_reader *reader, open_file *file);
bool has_answer_ready(const open_file *file);
