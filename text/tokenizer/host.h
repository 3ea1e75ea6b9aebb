/* What a download takes from the program that links it: libcurl, or Python's urllib. */
#pragma once

#include <bpe/support.h>

enum { HTTP_PATIENCE_SECONDS = 60 };
#define HTTP_AGENT "flipmark/" FLIPMARK_VERSION

typedef struct {
  const char *url;   /* http or https. */
  const char *token; /* A bearer token, or NULL. */
  bool head_only;
  /* Only the command sets these two, so Python's host does without them. */
  const char *json;         /* A body to post, or NULL. */
  unsigned silence_seconds; /* How long the server may send nothing. 0: HTTP_PATIENCE_SECONDS. */
} http_request;

typedef struct {
  long status;
  byte_array headers;  /* Lines of "name: value". */
  byte_array location; /* The whole address that a redirect names. */
  byte_array body;     /* Past TOKENIZER_JSON_LIMIT, the exchange fails. */
} http_response;

/* One exchange, which follows no redirect. False, with a few words on the cause, unless an answer
 * of any status came whole. */
bool host_http(const http_request *request, http_response *response, char *error);
/* False if the user gave up. */
bool host_wait(unsigned seconds);
