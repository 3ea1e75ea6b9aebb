/* One file over HTTP, through redirects and rate limits. */
#pragma once

#include "host.h"

enum { COMMIT_LENGTH = 40 };

typedef struct {
  long status; /* Of the last answer. */
  byte_array body;
  char commit[COMMIT_LENGTH + 1]; /* The first that an answer named. Empty if none did. */
} fetched_file;

/* True if the file came. The token goes only to the scheme, host and port of the first address.
 * Either way, the caller frees the body. */
bool fetch(http_request request, fetched_file *file, char *error);
/* One answer of any status, after such waits as the server asks for. It follows no redirect.
 * Either way, the caller frees the response. */
bool fetch_response(const http_request *request, http_response *response, char *error);
void response_free(http_response *response);

static inline bool is_commit(const char *text) {
  return strspn(text, "0123456789abcdef") == COMMIT_LENGTH && !text[COMMIT_LENGTH];
}
