#pragma once

#include "command.h"

/* Ends with NULL. */
extern const command *const COMMANDS[];

/* The entry of flipmark-full.so, which is the command over again, with llama.cpp and the HTTP
 * server. Loading those takes several times as long as checking a text. */
int flipmark_run_in_full(const arguments *given);
