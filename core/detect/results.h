/* From each key's best trial to what the caller gets. */
#pragma once

#include "detect/trials.h"

typedef struct {
  bool with_evidence;
  fm_buffer findings, found;
  size_t finding_room; /* The findings that have been set up, whose memory is reused. */
  fm_stretches stretches;
} fm_results;

/* The trials have just been run. */
flipmark_status fm_results_make(fm_results *results, fm_trials *trials,
                                const flipmark_result **result);
void fm_results_free(fm_results *results);
