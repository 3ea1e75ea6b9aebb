/* How much of the machine this process may use, under taskset or in a container too. */
#pragma once

unsigned processors_allowed(void);
/* Processors that share a core count once. */
unsigned cores_allowed(void);
