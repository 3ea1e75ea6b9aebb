#pragma once

#include "toy_model.h"

/* This thread's CPU time. */
double microseconds(void);
double wall_microseconds(void); /* Far cheaper to read. */

/* The microseconds that one call takes: the least of five means, each over `calls` calls. */
double time_calls(void (*call)(void *), void *context, size_t calls);

/* The bytes that malloc has handed out. */
size_t bytes_in_use(void);

/* "met" or "**missed**". */
const char *outcome(bool met);
