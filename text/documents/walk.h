/* Lists the files under some paths, in name order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

typedef struct {
  char *path; /* "-" is standard input. */
  bool in_folder;
  bool is_hidden;      /* It was not looked at, or into. */
  const char *problem; /* Why it cannot be read, or NULL. */
  struct stat status;
} found_file;

typedef struct {
  const char *const *paths; /* Those that are not yet begun. */
  size_t path_count;
  char **pending; /* What folders hold. A stack: the next one is last. */
  size_t count, capacity;
  char *owned;
  found_file current;
  bool lists_hidden; /* Unless the caller sets it, hidden files inside folders are left out. */
} file_walk;

/* The paths must outlive the walk. */
file_walk walk_start(const char *const *paths, size_t count);
/* NULL after the last. The file lasts until the next call. */
const found_file *walk_next(file_walk *walk);
void walk_end(file_walk *walk);

/* Whether it has one of the extensions, which are parted by spaces. Ignores letter case. */
bool has_extension(const char *path, const char *extensions);
bool is_same_file(const struct stat *a, const struct stat *b);
