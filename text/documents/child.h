/* The processes that parse documents. Idle ones are kept for any reader, and end with the caller.
 */
#pragma once

#include "wire.h"

typedef struct {
  pid_t id;
  int socket;
  plain_source source;
  byte_stream answers;
  size_t unfinished; /* Tasks. */
} child;

/* An idle one, or a new one. NULL, with a message, if none can be started. */
child *child_borrow(const char **problem);
/* Keeps it if it has finished all its tasks, and ends it if not. */
void child_give_back(child *self);
void child_end(child *self);
