#include "walk.h"
#include "common.h"
#include "content.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

file_walk walk_start(const char *const *paths, size_t count) {
  return (file_walk){.paths = paths, .path_count = count};
}

static int is_child(const struct dirent *entry) { return !is_among(entry->d_name, ". .."); }

/* Not by the locale, so that every host gives one order. */
static int by_bytes(const struct dirent **a, const struct dirent **b) {
  return strcmp((*a)->d_name, (*b)->d_name);
}

static const char *push_children(file_walk *walk, const char *folder) {
  struct dirent **entries;
  int count = scandir(folder, &entries, is_child, by_bytes);
  if (count < 0) return strerror(errno);
  const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
  bool fits = text_grow(&walk->pending, &walk->capacity, walk->count + count, sizeof(char *));
  while (count--) {
    char *path = fits ? text_format("%s%s%s", folder, slash, entries[count]->d_name) : NULL;
    if ((fits = path)) walk->pending[walk->count++] = path;
    free(entries[count]);
  }
  free(entries);
  return fits ? NULL : strerror(ENOMEM);
}

static const char *inspect(found_file *file) {
  bool is_stdin = strcmp(file->path, "-") == 0;
  if ((is_stdin ? fstat(STDIN_FILENO, &file->status) : stat(file->path, &file->status)) != 0)
    return strerror(errno);
  if (!file->in_folder || S_ISREG(file->status.st_mode)) return NULL;
  struct stat link;
  if (S_ISDIR(file->status.st_mode) && lstat(file->path, &link) == 0 && S_ISDIR(link.st_mode))
    return NULL;
  return "pipes, devices and links to folders are not followed inside a folder; name it yourself";
}

const found_file *walk_next(file_walk *walk) {
  found_file *file = &walk->current;
  while (walk->count || walk->path_count) {
    if (walk->count) {
      free(walk->owned);
      walk->owned = walk->pending[--walk->count];
      const char *name = strrchr(walk->owned, '/') + 1;
      *file = (found_file){
          .path = walk->owned, .in_folder = true, .is_hidden = is_clutter(name, strlen(name))};
    } else {
      walk->path_count--;
      *file = (found_file){.path = (char *)*walk->paths++};
    }
    if (file->is_hidden && walk->lists_hidden) return file;
    if (file->is_hidden) continue;
    file->problem = inspect(file);
    if (file->problem || !S_ISDIR(file->status.st_mode)) return file;
    if ((file->problem = push_children(walk, file->path))) return file;
  }
  return NULL;
}

void walk_end(file_walk *walk) {
  while (walk->count) free(walk->pending[--walk->count]);
  free(walk->pending);
  free(walk->owned);
}

bool has_extension(const char *path, const char *extensions) {
  const char *dot = strrchr(path, '.');
  return dot && is_among(dot + 1, extensions);
}

bool is_same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
