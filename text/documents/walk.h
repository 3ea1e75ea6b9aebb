/* Lists the files under some paths, in name order. Hidden files inside folders are left out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

typedef struct {
  char *path; /* "-" is standard input. */
  bool in_folder;
  const char *problem; /* Why it cannot be read, or NULL. */
  struct stat status;
} found_file;

typedef struct {
  found_file *pending; /* A stack: the next one is last. */
  size_t count, capacity;
  found_file current;
} file_walk;

file_walk walk_start(const char *const *paths, size_t count);
/* NULL after the last. The file lasts until the next call. */
const found_file *walk_next(file_walk *walk);
void walk_end(file_walk *walk);

/* Ignores letter case. */
bool has_extension(const char *path, const char *extension);
bool is_same_file(const struct stat *a, const struct stat *b);
