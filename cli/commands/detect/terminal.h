/* A verdict as people read it, on stdout. */
#pragma once

#include <flipmark_text.h>

/* One line. `in_full` adds what it means, and the text if that is marked. */
void terminal_print(const flipmark_finding *found, bool in_full, bool color);
