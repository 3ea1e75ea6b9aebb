/* An answer, before it is HTTP. */
#pragma once

#include <stdio.h>

#define JSON_TYPE "application/json"

enum {
  STATUS_OK = 200,
  STATUS_MALFORMED = 400,
  STATUS_NO_TOKEN = 401,
  STATUS_NOT_FOUND = 404,
  STATUS_WRONG_METHOD = 405,
  STATUS_TOO_SLOW = 408,
  STATUS_TOO_LARGE = 413,
  STATUS_WRONG_TYPE = 415,
  STATUS_UNTESTABLE = 422,
  STATUS_TOO_MANY = 429,
  STATUS_HUNG_UP = 499, /* As in nginx's logs. Only the metrics show it. */
  STATUS_BUSY = 503,
};

typedef struct {
  unsigned status; /* 0 until there is an answer. */
  const char *type;
  char *body; /* To be freed. */
  size_t length;
  unsigned retry_seconds;
  const char *allowed_methods;
} reply;

/* Starts a good reply. Its body is what is printed before reply_close. */
FILE *reply_open(reply *self, const char *type);
void reply_close(reply *self, FILE *out);
/* {"error": MESSAGE}. Of the request, the message may quote only a file's names. */
__attribute__((format(printf, 2, 3))) reply refusal(unsigned status, const char *format, ...);
/* The service is busy, and the same request may be sent again. */
reply refusal_for_now(const char *cause);
