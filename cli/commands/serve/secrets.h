/* The operator's token and the signing key. Neither is ever printed. */
#pragma once

#include "command.h"
#include "signed_result.h"

enum { MOST_TOKEN = 512 };

typedef struct {
  char token[MOST_TOKEN + 1];
  signing_key signer;
} service_secrets;

/* Missing files are made only `at_start`. On failure it prints the cause. */
bool secrets_load(const arguments *given, bool at_start, service_secrets *out);
bool secrets_accept_token(const service_secrets *self, const char *token);
