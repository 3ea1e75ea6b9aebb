/* A GGUF model that helps `detect`. One thread uses it at a time. */
#pragma once

#include <flipmark.h>

typedef struct model_reader model_reader;

typedef struct {
  const char *path;
  const char *prompt; /* For texts that bring none. NULL: a neutral one. */
  bool raw;           /* The text goes on from the prompt, with no chat template. */
  unsigned threads;   /* 0 for the default. */
} model_reader_options;

/* On failure it prints why, and returns NULL. */
model_reader *model_reader_open(const model_reader_options *options);
/* The prompt of the next text, which must outlast it, or NULL. */
void model_reader_set_prompt(model_reader *self, const char *prompt);
flipmark_status model_reader_attach(model_reader *self, flipmark_detector *detector);
void model_reader_close(model_reader *self);
