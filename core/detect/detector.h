/* A detector tries every key, variant and pass, pays for them all, and reports the strongest. */
#pragma once

#include "detect/model/model_test.h"
#include "units/passes.h"

typedef struct {
  const flipmark_key *key;
  flipmark_tokenizer tokenizer; /* With no `encode`, the key is for ids only. */
  int32_t found;                /* A variant that passed in this text, or FLIPMARK_NO_PAYLOAD. */
  bool found_several;
} fm_ring_entry;

typedef struct {
  fm_ring_entry *entry;
  size_t pass, tokens;
  uint32_t variant;
  bool by_model;
  fm_outcome outcome;
  double ln_price;
  flipmark_verdict verdict;
} fm_trial;

struct flipmark_detector {
  flipmark_detector_options options;
  fm_buffer ring;
  size_t key_count;
  fm_model_test *model; /* NULL without a model. */

  fm_passes passes;
  fm_key_test test;
  fm_trial best;
  double least_ln_p; /* So far with this tokenizer, having paid only for spans and seeds. */

  flipmark_result result;
  fm_stretches stretches;
  fm_buffer spans, evidence;
};

static inline fm_ring_entry *fm_entry_at(const flipmark_detector *detector, size_t index) {
  return (fm_ring_entry *)detector->ring.data + index;
}

flipmark_status fm_start_text(flipmark_detector *detector, size_t length,
                              const flipmark_result **result);
/* Tests the ids that the detector's test holds, and keeps the best trial. */
flipmark_status fm_try_key(flipmark_detector *detector, fm_ring_entry *entry, size_t pass,
                           size_t pass_count);
/* Runs the model over those ids, and tests them with each key that it can help. */
flipmark_status fm_try_model(flipmark_detector *detector, size_t pass, size_t pass_count);
/* Makes a result of the best trial. Returns whether there are spans or evidence to add. */
bool fm_summarise(flipmark_detector *detector);
/* The test must hold the best trial's ids. Spans come out in tokens. */
flipmark_status fm_add_details(flipmark_detector *detector);
