/* Has the kernel hold each of a launcher's descendants, as it starts and as it begins to listen,
 * until it has been inspected. That works on programs that ignore LD_PRELOAD too. If `wrap` dies,
 * none can begin to listen. It is a check on mistakes, and no defence against a hostile program. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Covers all that this thread starts from now on. False, with errno, on failure. */
bool guard_start(void);
/* Until this call, they are all held. */
void guard_watch(pid_t launcher);
bool guard_has_killed(void);
