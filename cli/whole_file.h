/* Files that appear whole or not at all, whatever stops the writing. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum { FILE_PRIVATE = 1, FILE_REPLACES = 2, FILE_MAKES_FOLDERS = 4 };

/* `fill` writes to a hidden draft beside the file. On failure errno says why. Threads take turns.
 */
bool whole_file(const char *path, int flags, bool (*fill)(FILE *out, const void *context),
                const void *context);
/* It leaves no copy of the bytes in stdio's buffers, so they may be a secret. */
bool whole_file_of(const char *path, int flags, const void *bytes, size_t count);
