#pragma once

#include "command.h"

/* `detect --extract`: prints the texts that would be tested. Returns the exit status. */
int extract(const arguments *given);
