/* A GGUF model that helps `detect`. One thread uses it at a time. */
#pragma once

#include <flipmark.h>

typedef struct proxy proxy;

typedef struct {
  const char *path;
  const char *prompt; /* For texts that bring none. NULL: a neutral one. */
  bool raw;           /* The text goes on from the prompt, with no chat template. */
  unsigned threads;   /* 0 for the default. */
} proxy_options;

/* On failure it prints why, and returns NULL. */
proxy *proxy_open(const proxy_options *options);
/* The prompt of the next text, which must outlast it, or NULL. */
void proxy_set_prompt(proxy *self, const char *prompt);
flipmark_status proxy_attach(proxy *self, flipmark_detector *detector);
void proxy_close(proxy *self);
