/* Gets the library that marks text into a program. A function that fails has printed why. */
#pragma once

#include <stdbool.h>

/* For every program that is started from now on. */
bool preload_library(void);
bool loads_llama_itself(char *program);
