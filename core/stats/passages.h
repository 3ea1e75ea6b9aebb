/* Roughly where the marked passages of a text lie. Only a text with a verdict is searched. */
#pragma once

#include "stats/windows.h"

/* Appends the passages from `start` to `end` whose ln_p is at most `most_ln_p`, in order. Each ln_p
 * is that of a window that was paid for. */
flipmark_status fm_find_passages(const fm_scores *scores, size_t start, size_t end,
                                 double most_ln_p, fm_stretches *passages);
