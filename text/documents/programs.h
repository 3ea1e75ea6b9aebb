/* Starting other programs, and waiting on them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Two ends of a socket that no program inherits. False, with errno, on failure. */
bool open_channel(int ends[2]);
/* Starts arguments[0], from the PATH and with no shell. The socket is its standard input, and with
 * `answers` its output too; the rest goes nowhere. Returns 0 or an errno. */
int spawn_program(const char *const *arguments, int socket, bool answers, pid_t *started);
/* Waits for it to end. Returns its status from waitpid. */
int reap_program(pid_t program);
double seconds_now(void);
