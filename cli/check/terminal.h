/* Findings in plain words, on stdout. */
#pragma once

#include "documents/rows.h"
#include "finding.h"

/* One line for a row of a corpus. A file that the user named gets an explanation too, and its text
 * with the marked spans picked out. */
void terminal_print(const row *input, const finding *found, bool color);
