#include "open.h"
#include "hub.h"
#include "prepared.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Mapping the file leaves a model's weights unread. */
static tokenizer *parse_file(int file, size_t size, char *error) {
  if (!size) return tokenizer_parse("", 0, error);
  void *contents = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (contents == MAP_FAILED) {
    set_message(error, "it cannot be mapped into memory (%s)", strerror(errno));
    return NULL;
  }
  tokenizer *self = tokenizer_parse(contents, size, error);
  munmap(contents, size);
  return self;
}

static tokenizer *open_file(const char *path, char *error) {
  tokenizer *self = NULL;
  struct stat status;
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0 || fstat(file, &status)) {
    set_message(error, "%s; give a tokenizer.json, its folder, a GGUF file or a hub name",
                strerror(errno));
  } else if (!S_ISREG(status.st_mode)) {
    set_message(error, "it is not a regular file; save it to one first");
  } else if (!(self = prepared_find(&status))) {
    self = parse_file(file, (size_t)status.st_size, error);
    if (self) prepared_store(&status, self);
  }
  if (file >= 0) close(file);
  return self;
}

/* Only a download that proves to be a tokenizer is kept. */
static tokenizer *download(hub_model *model, char *error) {
  byte_array file = {0};
  tokenizer *self = NULL;
  if (hub_download(model, &file, error) && (self = tokenizer_parse(file.items, file.count, error)))
    hub_store(model, slice_of_array(&file));
  free(file.items);
  return self;
}

tokenizer *tokenizer_open(const char *name, char error[TOKENIZER_ERROR_SIZE]) {
  char cause[TOKENIZER_ERROR_SIZE], inside[PATH_MAX + 16];
  hub_model model;
  struct stat status;
  bool exists = !stat(name, &status), missing = false;
  if (exists && S_ISDIR(status.st_mode)) {
    snprintf(inside, sizeof inside, "%s/tokenizer.json", name);
    name = inside;
  } else if (!exists && hub_is_name(name) && !(missing = !hub_find(&model, name))) {
    name = model.path;
  }
  tokenizer *self = missing ? download(&model, cause) : open_file(name, cause);
  if (!self) set_message(error, "cannot use the tokenizer '%.300s': %s", name, cause);
  return self;
}
