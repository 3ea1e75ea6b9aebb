/* Each engine's own watermark configuration, turned into what a key needs. */
#pragma once

#include "config.h"

#include <flipmark.h>

enum { MOST_LAYERS = 64 };

typedef struct {
  const char *scheme;
  uint32_t context;
  uint64_t secret[1 + MOST_LAYERS];
  flipmark_engine_mark mark; /* Its `secret` is left to the caller. */
} imported_mark;

typedef struct {
  const char *name;
  const char *section; /* What the configuration is called inside a larger file. */
  bool (*read)(const engine_config *config, imported_mark *out); /* It prints its own error. */
  const char *caution;
} engine;

/* NULL if there is none of that name. */
const engine *find_engine(const char *name);
