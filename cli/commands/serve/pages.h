/* All that GET fetches. */
#pragma once

#include "keys.h"
#include "reply.h"

bool page_exists(const char *path);
/* The page must exist. */
reply page_get(const char *path, const key_set *keys, bool is_operator, size_t most_bytes);
