/* A verdict as people read it, on stdout. */
#pragma once

#include <flipmark_text.h>

/* One line, which ends with any note. `in_full` adds what it means, and the text if that is marked.
 */
void terminal_print(const flipmark_finding *found, const char *note, bool in_full, bool color);
