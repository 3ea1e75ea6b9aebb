/* What a reader and its child send each other. Both are built from this one source. */
#pragma once

#include "input.h"

/* A file for a child to read: some bytes, and then a descriptor's. */
typedef struct {
  const char *source, *name, *bytes;
  size_t length;
  int descriptor; /* Or -1. */
  uint64_t size;
  bool can_seek, is_listed;
  unsigned seconds;
  document_options options;
} task;

bool wire_send_task(int socket, const task *work);
/* The task points into `storage`, which the caller frees. False once the reader has gone. */
bool wire_receive_task(int socket, task *work, char **storage);

/* NULL marks the end of a task's items. */
void wire_add_item(byte_buffer *out, const document_item *item);
bool wire_send(int socket, const void *bytes, size_t count);

typedef enum { WIRE_ITEM, WIRE_END, WIRE_BROKEN } wire_result;

/* Checks all that it takes, since a file may have had its way with the child. */
wire_result wire_read_item(byte_stream *stream, document_item *item);
