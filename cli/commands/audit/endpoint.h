/* An OpenAI-style chat endpoint. Threads may share one. */
#pragma once

#include "command.h"

typedef struct {
  char *chat_url;
  char *shown_url; /* With no password or query, since those may be secrets. */
  char *model;     /* NULL leaves the choice to the server. */
  char *token;     /* Or NULL. */
  uint64_t max_tokens, silence_seconds;
} endpoint;

typedef struct {
  const char *question;
  double temperature;
  bool streamed;
} chat_request;

/* On failure it prints the cause. Call endpoint_close either way. */
bool endpoint_open(const arguments *given, endpoint *self);
/* What a reader gets of the answer. Or NULL, and then a `problem`. The caller frees both. */
char *endpoint_ask(const endpoint *self, const chat_request *asked, char **problem);
void endpoint_close(endpoint *self);
