/* The audit trails that --log names, which know each response by a keyed hash of its text. */
#pragma once

#include "command.h"

#include <flipmark_text.h>

typedef struct response_log response_log;

typedef struct {
  const char *time, *model, *request; /* With no controls. `time` is NULL if nothing matched. */
  bool same_numbers;                  /* If not, only the words are the response's. */
  size_t carried; /* Tokens that came with the request, and so may be anybody's. */
} log_match;

/* Whether the server wrote all of the text. */
static inline bool is_whole_response(const log_match *match) {
  return match->same_numbers && !match->carried;
}

/* The ring must outlive it. On failure it prints the cause and returns NULL. */
response_log *log_load(const arguments *given, const flipmark_ring *ring);
log_match log_find(const response_log *self, const flipmark_finding *found);
void log_free(response_log *self);

/* The value of the JSON member "logged". */
void log_print_json(FILE *out, const log_match *match);
/* A clause to free, or NULL if nothing matched. */
char *log_describe(const log_match *match);
