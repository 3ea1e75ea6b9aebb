/* Answers GET /metrics, one caller at a time. It lives inside another program, where an HTTP
 * library of ours could clash with that program's own. */
#define _GNU_SOURCE
#include "control.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { REQUEST_MILLISECONDS = 1000, BACKLOG = 16 };

static int listen_at(const struct addrinfo *place) {
  int listener = socket(place->ai_family, place->ai_socktype, place->ai_protocol), on = 1;
  if (listener < 0) return -1;
  if (!setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) &&
      !bind(listener, place->ai_addr, place->ai_addrlen) && !listen(listener, BACKLOG))
    return listener;
  int cause = errno;
  close(listener);
  errno = cause;
  return -1;
}

const char *metrics_listen(const char *address, int *listener) {
  const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
  char host[NI_MAXHOST] = "127.0.0.1", *end;
  if (colon && colon > address) {
    int bracket = *address == '[' && colon[-1] == ']';
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * bracket, address + bracket);
  }
  long number = strtol(port, &end, 10);
  struct addrinfo wish = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV},
                  *found;
  if (strcmp(host, "localhost") == 0) wish.ai_flags = AI_NUMERICSERV;
  if (*end || number < 1 || number > UINT16_MAX || getaddrinfo(host, port, &wish, &found))
    return "give a port, as in 9464, or an IP address and a port, as in 0.0.0.0:9464";
  *listener = listen_at(found);
  const char *error = *listener < 0 ? strerror(errno) : NULL;
  freeaddrinfo(found);
  return error;
}

static int64_t milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool read_request(int caller, char *request, size_t size) {
  int64_t deadline = milliseconds() + REQUEST_MILLISECONDS;
  for (size_t length = 0; !strstr(request, "\r\n\r\n");) {
    int64_t left = deadline - milliseconds();
    if (left <= 0 || poll(&(struct pollfd){caller, POLLIN, 0}, 1, (int)left) <= 0) return false;
    ssize_t count = recv(caller, request + length, size - 1 - length, 0);
    if (count <= 0) return false;
    length += (size_t)count;
  }
  return true;
}

static void answer(int caller, const audit_counters *counters) {
  static const char wanted[] = "GET /metrics";
  char request[8192] = "", body[AUDIT_METRICS_SIZE] = "Only GET /metrics is served here.\n";
  if (!read_request(caller, request, sizeof request)) return;
  bool found =
      strncmp(request, wanted, sizeof wanted - 1) == 0 && strchr(" ?", request[sizeof wanted - 1]);
  if (found) audit_metrics(counters, body);
  char reply[AUDIT_METRICS_SIZE + 256];
  int length = snprintf(reply, sizeof reply,
                        "HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4\r\n"
                        "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                        found ? "200 OK" : "404 Not Found", strlen(body), body);
  /* It fits a new socket's buffer. */
  send(caller, reply, (size_t)length, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void *metrics_serve(void *control) {
  const wrap_control *shared = control;
  for (;;) {
    int caller = accept4(shared->settings.metrics_socket, NULL, NULL, SOCK_CLOEXEC);
    if (caller < 0) {
      sleep(1); /* The program may be out of descriptors for a while. */
      continue;
    }
    answer(caller, &shared->counters);
    close(caller);
  }
  return NULL;
}
