#pragma once

#include "command.h"

int generate_run(const arguments *given);
