/* The log's file, as its writing thread sees it. Every call may block. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  char *path; /* Absolute. NULL for a stream, which is only ever written to. */
  int descriptor;
} log_file;

/* These return false, with errno, on failure. */
bool log_file_open(log_file *file, const char *path);
/* In a plain file, the line is written whole or not at all. */
bool log_file_append(log_file *file, const char *line, size_t length);
void log_file_close(log_file *file);
