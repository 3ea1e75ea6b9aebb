/* The running sums of a text's scores. */
#pragma once

#include "detect/key_test.h"

/* Fills in the test's `sums`, which has room. It takes what it can from the test's `other_form`. */
flipmark_status fm_sum_scores(fm_key_test *test, uint32_t variant);
