/* Prints answers in the order of their prompts, with receipts and progress on stderr. */
#pragma once

#include "job.h"

typedef struct {
  const job_settings *settings;
  answer *answers;
  size_t count;
  size_t printed;  /* Answers, which are then released. */
  size_t streamed; /* Bytes of the next one. */
  size_t failed, detectable;
  double started, last_progress;
  bool progress_showing;
} printer;

printer printer_start(const job_settings *settings, answer *answers, size_t count);
/* Prints what is new. False if stdout takes no more. */
bool printer_update(printer *self, size_t finished, size_t tokens);
/* Returns the exit status. */
int printer_end(printer *self, size_t tokens);
