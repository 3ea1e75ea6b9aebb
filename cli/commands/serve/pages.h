/* All that GET fetches. */
#pragma once

#include "keys.h"
#include "reply.h"

/* Of a request's body. */
typedef struct {
  uint64_t json, file;
} size_limits;

bool page_exists(const char *path);
/* The page must exist. */
reply page_get(const char *path, const key_set *keys, bool is_operator, size_limits sizes);
