#include "walk.h"
#include "allocate.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static void push(file_walk *walk, char *path, bool in_folder) {
  walk->pending = make_room(walk->pending, &walk->capacity, walk->count + 1, sizeof(found_file));
  walk->pending[walk->count++] = (found_file){.path = path, .in_folder = in_folder};
}

file_walk walk_start(const char *const *paths, size_t count) {
  file_walk walk = {0};
  while (count--) push(&walk, formatted("%s", paths[count]), false);
  return walk;
}

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

static const char *push_children(file_walk *walk, const char *folder) {
  struct dirent **entries;
  int count = scandir(folder, &entries, is_visible, alphasort);
  if (count < 0) return strerror(errno);
  const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
  while (count--) {
    push(walk, formatted("%s%s%s", folder, slash, entries[count]->d_name), true);
    free(entries[count]);
  }
  free(entries);
  return NULL;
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
  while (walk->count) {
    free(file->path);
    *file = walk->pending[--walk->count];
    file->problem = inspect(file);
    if (file->problem || !S_ISDIR(file->status.st_mode)) return file;
    if ((file->problem = push_children(walk, file->path))) return file;
  }
  return NULL;
}

void walk_end(file_walk *walk) {
  while (walk->count) free(walk->pending[--walk->count].path);
  free(walk->pending);
  free(walk->current.path);
}

bool has_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot && strcasecmp(dot + 1, extension) == 0;
}

bool is_same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
