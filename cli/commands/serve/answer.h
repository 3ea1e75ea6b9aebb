/* From the body of POST /v1/detect to its answer. All that an outsider may learn is chosen here. */
#pragma once

#include "keys.h"
#include "limit.h"

typedef struct {
  key_set *keys;
  bool is_operator, wants_signature;
  caller_id caller; /* An outsider has paid for one text. */
  char *body;       /* STREAM_PADDING readable bytes follow it. */
  size_t length;
} question;

reply answer(const question *asked);
