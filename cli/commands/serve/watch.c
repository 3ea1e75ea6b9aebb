#define _GNU_SOURCE
#include "watch.h"
#include "allocate.h"
#include "clock.h"
#include "metrics.h"

#include <microhttpd.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#ifndef POLLRDHUP
#define POLLRDHUP 0
#endif

/* Proxies keep idle connections for a minute, and one closed under them costs a request. */
enum { IDLE_SECONDS = 75, LINGER_SECONDS = 2 };

struct watched {
  LIST_ENTRY(watched) links;
  int socket;
  phase phase;
  double since;
  bool may_probe;
  double probed;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, watched) connections;
static double timeout;
static pthread_t watcher;
static atomic_bool stopping;

static void wait_a_tick(void) { nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL); }

static void refuse(watched *self, reply refused) {
  if (self->phase != PHASE_REFUSED) {
    char *response = formatted("HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: %s\r\n"
                               "Content-Length: %zu\r\n\r\n%s",
                               refused.status, MHD_get_reason_phrase_for(refused.status),
                               refused.type, refused.length, refused.body);
    metrics_count_response(refused.status);
    send(self->socket, response, strlen(response), MSG_DONTWAIT);
    shutdown(self->socket, SHUT_WR);
    free(response);
    self->phase = PHASE_REFUSED;
    self->since = clock_seconds(CLOCK_MONOTONIC);
  }
  free(refused.body);
}

static void enforce(watched *self, double now) {
  double spent = now - self->since;
  if (self->phase == PHASE_OPENED || self->phase == PHASE_READING) {
    if (spent > timeout)
      refuse(self, refusal(STATUS_TOO_SLOW,
                           "the request took over %g s to arrive; send it faster, "
                           "or in smaller parts",
                           timeout));
  } else if ((self->phase == PHASE_IDLE && spent > IDLE_SECONDS) ||
             (self->phase == PHASE_SENDING && spent > timeout) ||
             (self->phase == PHASE_REFUSED && spent > LINGER_SECONDS)) {
    shutdown(self->socket, SHUT_RDWR);
  }
}

static void *patrol(void *unused) {
  for (; !stopping; wait_a_tick()) {
    pthread_mutex_lock(&lock);
    double now = clock_seconds(CLOCK_MONOTONIC);
    watched *each;
    LIST_FOREACH(each, &connections, links) enforce(each, now);
    pthread_mutex_unlock(&lock);
  }
  return unused;
}

bool watch_start(double timeout_seconds) {
  timeout = timeout_seconds;
  return pthread_create(&watcher, NULL, patrol, NULL) == 0;
}

void watch_stop(void) {
  stopping = true;
  pthread_join(watcher, NULL);
}

watched *watch_add(int socket) {
  watched *self = must_have(malloc(sizeof *self));
  *self =
      (watched){.socket = socket, .phase = PHASE_OPENED, .since = clock_seconds(CLOCK_MONOTONIC)};
  pthread_mutex_lock(&lock);
  LIST_INSERT_HEAD(&connections, self, links);
  pthread_mutex_unlock(&lock);
  return self;
}

void watch_remove(watched *self) {
  pthread_mutex_lock(&lock);
  LIST_REMOVE(self, links);
  pthread_mutex_unlock(&lock);
  free(self);
}

bool watch_enter(watched *self, phase next) {
  double now = clock_seconds(CLOCK_MONOTONIC);
  pthread_mutex_lock(&lock);
  bool open = self->phase != PHASE_REFUSED;
  if (open) {
    self->phase = next;
    self->since = now;
  }
  pthread_mutex_unlock(&lock);
  return open;
}

void watch_refuse(watched *self, reply refused) {
  pthread_mutex_lock(&lock);
  refuse(self, refused);
  pthread_mutex_unlock(&lock);
}

void watch_allow_probe(watched *self, bool is_allowed) { self->may_probe = is_allowed; }

/* A caller who has only finished sending looks like one who has left, until something is sent to
 * it: then one who has left resets the connection. */
bool watch_finds_hang_up(watched *self) {
  static const char PROBE[] = "HTTP/1.1 100 Continue\r\n\r\n";
  struct pollfd state = {.fd = self->socket, .events = POLLRDHUP};
  if (poll(&state, 1, 0) <= 0) return false;
  if ((state.revents & (POLLERR | POLLHUP)) || !self->may_probe) return true;
  double now = clock_seconds(CLOCK_MONOTONIC);
  if (now - self->probed < 1) return false;
  self->probed = now;
  return send(self->socket, PROBE, sizeof PROBE - 1, MSG_DONTWAIT) != sizeof PROBE - 1 ||
         (poll(&state, 1, 0) > 0 && (state.revents & (POLLERR | POLLHUP)));
}

/* The first tick lets a request that has arrived, but has not been looked at, come into hand. */
void watch_await_quiet(void) {
  for (bool busy = true; busy;) {
    wait_a_tick();
    busy = false;
    pthread_mutex_lock(&lock);
    watched *each;
    LIST_FOREACH(each, &connections, links) {
      busy |= each->phase >= PHASE_READING && each->phase <= PHASE_SENDING;
    }
    pthread_mutex_unlock(&lock);
  }
}
