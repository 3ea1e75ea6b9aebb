/* A bar on stderr. It shows only on a terminal, and only once the work has taken a moment. */
#pragma once

#include "documents/documents.h"

typedef struct {
  const document_reader *reader;
  bool wanted, visible, measured;
  double due;
  uint64_t total_bytes;
} progress_bar;

progress_bar progress_start(const document_reader *reader);
void progress_show(progress_bar *bar, size_t texts, uint64_t bytes);
/* Call it before printing anything else. */
void progress_hide(progress_bar *bar);
