/* The results of a ring's signing keys. They take no part in the detector, and add nothing to what
 * its keys pay: no search could find a forgery. */
#pragma once

#include "tag.h"

/* Start with zeros. Its memory is reused from text to text. */
typedef struct {
  flipmark_result *results;
  const flipmark_result **found;
  flipmark_span *spans; /* Of every result, end to end. */
  size_t result_room, found_room, span_room, span_count;
  flipmark_result nothing; /* Stands for the ring if it has no other keys, and none was found. */
} signature_results;

/* `finding` has the result of the ring's other keys, or none. It gets that of all. */
flipmark_status add_signatures(signature_results *self, const flipmark_ring *ring,
                               const flipmark_detector_options *options,
                               const flipmark_query *query, const tag_check *tag,
                               flipmark_finding *finding);
void signature_results_free(signature_results *self);
