/* Where caches lie, and how they are written. A path that is unknown or too long comes out empty,
 * and so names no file. */
#pragma once

#include <bpe/support.h>

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct {
  char text[PATH_MAX];
} path_name;

#define FORMAT_PATH(path, ...)                                                                     \
  ((void)((size_t)snprintf(path, sizeof(path), __VA_ARGS__) >= sizeof(path) && ((path)[0] = 0)))

/* A variable of the environment. NULL if it is unset or empty. */
const char *setting(const char *name);
/* `base`, which may start with a tilde, and then `inside` if that is not empty. */
path_name expand_home(const char *base, const char *inside);
path_name in_cache_home(const char *inside);

/* Makes or replaces a file, and its folders. It appears whole or not at all. */
bool store_in_cache(const char *path, slice contents, mode_t mode);
