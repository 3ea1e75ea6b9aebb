/* Files of a few lines. Raw descriptors keep a secret out of stdio's buffers. */
#pragma once

#include <stdbool.h>

enum { SMALL_FILE_SIZE = 4096 };

/* Gives the text without a byte-order mark or the blanks around it. On failure errno says why. */
bool small_file_read(const char *path, char text[SMALL_FILE_SIZE]);
