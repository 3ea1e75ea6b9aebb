/* What /proc shows of a launcher's descendant, given any one of its threads. */
#pragma once

#include <limits.h>
#include <sys/types.h>

/* These return NULL, or why its text would not be marked, and the way out. */
const char *inspect_newcomer(pid_t thread);
const char *inspect_listener(pid_t thread, pid_t launcher);

void inspect_name(pid_t thread, char program[PATH_MAX]);
