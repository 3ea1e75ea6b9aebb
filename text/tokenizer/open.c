#include "open.h"
#include "hub.h"
#include "paths.h"
#include "prepared.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  const tokenizer_fallback *fallback;
  tokenizer *made;
  char cause[TOKENIZER_ERROR_SIZE];
} opening;

static bool parse(opening *self, slice file) {
  self->made = tokenizer_parse(file.bytes, file.length, self->cause);
  bool may_be_json =
      !slice_starts_with(file, slice_of("GGUF")) && file.length <= TOKENIZER_JSON_LIMIT;
  return self->made || (self->fallback && may_be_json &&
                        self->fallback->take(self->fallback->context, file.bytes, file.length));
}

/* Mapping the file leaves a model's weights unread. */
static bool parse_file(opening *self, int file, size_t size) {
  if (!size) return parse(self, slice_of(""));
  void *contents = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (contents == MAP_FAILED)
    return FAILED(self->cause, "it cannot be mapped into memory (%s)", strerror(errno));
  bool ok = parse(self, (slice){contents, size});
  munmap(contents, size);
  return ok;
}

static bool open_file(opening *self, const char *path) {
  bool ok = true;
  struct stat status;
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0 || fstat(file, &status)) {
    ok = FAILED(self->cause, "%s; give a tokenizer.json, its folder, a GGUF file or a hub name",
                errno == ENOENT ? "it does not exist" : strerror(errno));
  } else if (!S_ISREG(status.st_mode)) {
    ok = FAILED(self->cause, "it is not a regular file; save it to one first");
  } else if (!(self->made = prepared_find(&status))) {
    ok = parse_file(self, file, (size_t)status.st_size);
    if (self->made) prepared_store(&status, self->made);
  }
  if (file >= 0) close(file);
  return ok;
}

/* Only a download that proves to be a tokenizer is kept. */
static bool download(opening *self, hub_model *model) {
  byte_array file = {0};
  bool ok = hub_download(model, &file, self->cause) && parse(self, slice_of_array(&file));
  if (ok) hub_store(model, slice_of_array(&file));
  free(file.items);
  return ok;
}

/* The file that a name stands for. NULL if `model` has to be downloaded. */
static const char *find_file(const char *name, path_name *inside, hub_model *model) {
  struct stat status;
  if (stat(name, &status)) {
    if (!hub_read_name(model, name)) return name;
    return access(model->path, F_OK) ? NULL : model->path;
  }
  if (!S_ISDIR(status.st_mode)) return name;
  FORMAT_PATH(inside->text, "%s/tokenizer.json", name);
  return inside->text;
}

tokenizer *tokenizer_open_or(const char *name, const tokenizer_fallback *fallback,
                             char error[TOKENIZER_ERROR_SIZE]) {
  opening self = {.fallback = fallback};
  path_name inside;
  hub_model model;
  const char *path = find_file(name, &inside, &model);
  *error = 0;
  if (path ? open_file(&self, path) : download(&self, &model)) return self.made;
  /* Secrets are hidden before the name is cut short, which could disguise one. */
  char shown[PATH_MAX];
  snprintf(shown, sizeof shown, "%s", path ? path : name);
  flipmark_hide_secrets(shown);
  set_message(error, "cannot use the tokenizer '%.300s': %s",
              !path && hub_may_hold_secret(&model) ? "[hidden]" : shown, self.cause);
  flipmark_hide_secrets(error);
  return NULL;
}

tokenizer *tokenizer_open(const char *name, char error[TOKENIZER_ERROR_SIZE]) {
  return tokenizer_open_or(name, NULL, error);
}

uint64_t tokenizer_version(const char *name) {
  path_name inside;
  hub_model model;
  struct stat status;
  const char *path = find_file(name, &inside, &model);
  return path && !stat(path, &status) ? prepared_version(&status) : 0;
}
