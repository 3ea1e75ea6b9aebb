/* Threads for long requests, which would hold up the other connections of an event loop. Each chore
 * gets one at once; lanes.h says how many of them may work. */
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

/* Suspends the connection until the chore has run. False, with nothing done, once stopped or if
 * there is no thread to be had. */
bool backlog_add(chore *work);
/* Finishes the chores first. */
void backlog_stop(void);
