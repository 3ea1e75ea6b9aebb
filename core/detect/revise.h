/* The repeats of a long text's further form. Only a run that an edit made or unmade can have
 * another first occurrence, so the rest are as they were. */
#pragma once

#include "detect/key_test.h"
#include "detect/repeats.h"

/* Fills in the test's `firsts` from those of its other form, which are of the same kind of runs. If
 * the two differ too much for that to pay, it leaves `*is_done` false. */
flipmark_status fm_revise_repeats(fm_key_test *test, const fm_runs *runs, bool *is_done);
