/* The positions that another engine's mark is scored at. */
#pragma once

#include "detect/key_test.h"

/* Fills in the test's `firsts` with the positions whose context and noise are new. For the plain
 * test it follows the engine's detector, and lists in `echoes` those that it scores although an
 * earlier one had their noise. */
flipmark_status fm_find_new_contexts(fm_key_test *test, const flipmark_key *key);
