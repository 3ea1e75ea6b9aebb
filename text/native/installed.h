/* flipmark's own programs and modules. They lie beside the code that asks for them in a build
 * folder, and in libexec once installed. A module holds code whose libraries are slow to load. */
#pragma once

#include <limits.h>
#include <stdbool.h>

enum { MODULE_ERROR_SIZE = 1024 };

bool installed_find(const char *name, char path[PATH_MAX]);
/* The address of `entry` in flipmark-NAME.so, which stays loaded. Or NULL, with a message. */
void *installed_load(const char *name, const char *entry, char error[MODULE_ERROR_SIZE]);
