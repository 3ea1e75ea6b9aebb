/* Puts a prompt into a model's chat template, as one message from the user. */
#pragma once

#include "model.h"

typedef struct {
  char *before;      /* The caller's to free. */
  const char *after; /* In the same allocation. */
  bool trims;        /* The template drops white space around a message. */
} chat_frame;

/* `system` may be NULL. On failure it prints why. */
bool chat_frame_init(chat_frame *self, const model *source, const char *system);
/* The spelling of a special token in the prompt stays plain text, so it cannot end the message. */
token_list chat_encode(const chat_frame *self, const model *source, const char *prompt,
                       size_t length);
