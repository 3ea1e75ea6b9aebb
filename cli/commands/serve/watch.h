/* Deadlines for connections. libmicrohttpd times out silence, but not a byte now and then. */
#pragma once

#include "reply.h"

#include <stdbool.h>

typedef enum {
  PHASE_IDLE,    /* Between requests. */
  PHASE_OPENED,  /* Before the first. */
  PHASE_READING, /* From here to PHASE_SENDING, a request is in hand. */
  PHASE_WORKING, /* The time is ours, so there is no deadline. */
  PHASE_SENDING,
  PHASE_REFUSED, /* The last answer is out, and what still comes in is dropped. */
} phase;

typedef struct watched watched;

bool watch_start(double timeout_seconds);
void watch_stop(void);

watched *watch_add(int socket);
void watch_remove(watched *self);
/* Starts the phase's clock. False if the connection has been refused. */
bool watch_enter(watched *self, phase next);
/* Answers in mid-request, which libmicrohttpd cannot, and frees the reply. The socket stays open
 * for reading, since closing it on a caller who is still sending would lose the answer. */
void watch_refuse(watched *self, reply refused);
/* Whether the caller has gone. It is for the thread that works on the request. */
bool watch_finds_hang_up(watched *self);
/* Says that the request in hand is in HTTP/1.1, whose callers pass over an interim response. */
void watch_allow_probe(watched *self, bool is_allowed);
/* Returns once no request is in hand. */
void watch_await_quiet(void);
