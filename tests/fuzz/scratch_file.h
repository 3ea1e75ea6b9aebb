/* For parsers that read a file. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The path of a file that holds these bytes until the next call. */
static inline char *scratch_file(const uint8_t *bytes, size_t length) {
  static FILE *file;
  static char path[32];
  if (!file && !(file = tmpfile())) abort();
  if (ftruncate(fileno(file), 0) || pwrite(fileno(file), bytes, length, 0) != (ssize_t)length)
    abort();
  snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
  return path;
}
