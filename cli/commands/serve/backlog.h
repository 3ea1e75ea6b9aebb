/* Threads for long requests, which would hold up the other connections of an event loop. */
#pragma once

#include <microhttpd.h>
#include <stdbool.h>
#include <sys/queue.h>

typedef struct chore {
  STAILQ_ENTRY(chore) links;
  struct MHD_Connection *connection;
  void (*run)(void *context);
  void *context;
} chore;

bool backlog_start(size_t threads);
/* Suspends the connection until the chore has run. False, with nothing done, once stopped. */
bool backlog_add(chore *work);
/* Finishes the chores first. */
void backlog_stop(void);
