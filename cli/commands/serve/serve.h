#pragma once

#include "command.h"

int serve_run(const arguments *given);
