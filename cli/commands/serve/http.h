/* Requests and responses, on libmicrohttpd. Its log stays off, since it would quote requests. */
#pragma once

#include "pages.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int listener;
  uint64_t threads;
  size_limits sizes;
  unsigned most_connections;
  double timeout;
  bool proxied;
} http_settings;

/* The keys, the lanes and the rate limit must be ready. */
bool http_start(const http_settings *given);
/* Stops listening, and returns when the requests in hand have been answered. */
void http_stop(void);
