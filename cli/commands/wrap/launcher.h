#pragma once

#include <control/control.h>

/* Runs a program that starts llama.cpp's, and kills any of its descendants that would write
 * unmarked text. Returns the program's exit status, once the last of them has ended. */
int launcher_run(wrap_control *control, char **command_line);
