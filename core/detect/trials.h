/* Trials of a ring's keys, in each variant and form. Each key keeps its strongest. */
#pragma once

#include "detect/forms.h"
#include "detect/model/model_test.h"

typedef struct {
  fm_form form;
  size_t units;
  uint32_t variant;
  bool by_model;
  fm_outcome outcome;
  double ln_price;
  flipmark_verdict verdict;
} fm_trial;

typedef struct {
  const flipmark_key *key;
  flipmark_tokenizer tokenizer; /* With no `encode`, the key is for words, or for ids only. */

  double least_ln_p; /* So far on this text, having paid only for spans and seeds. */
  bool tried;        /* On this text. The rest holds only if so. */
  fm_trial best;
  int32_t payload; /* A variant that passed, or FLIPMARK_NO_PAYLOAD. */
  bool payload_unclear;
} fm_ring_entry;

/* A form of the text, in one key's units. With no entry, it is none. */
typedef struct {
  const fm_ring_entry *entry;
  fm_form form;
} fm_split;

typedef struct {
  double alpha;
  fm_buffer ring;
  size_t key_count;
  fm_progress progress;
  fm_forms forms;
  fm_key_test test;
  fm_key_test aside;    /* Of the form before, which lends its scores and may be returned to. */
  fm_model_test *model; /* May be NULL. */

  fm_split in_test, in_aside;
} fm_trials;

static inline fm_ring_entry *fm_entry_at(const fm_trials *trials, size_t index) {
  return (fm_ring_entry *)trials->ring.data + index;
}

static inline const flipmark_tokenizer *fm_tokenizer_of(const fm_ring_entry *entry) {
  return entry->tokenizer.encode ? &entry->tokenizer : NULL;
}

static inline double fm_trial_ln_p(const fm_trial *trial) {
  return MIN(trial->outcome.ln_p + trial->ln_price, 0);
}

bool fm_trial_is_better(const fm_trial *trial, const fm_trial *other);
/* In seconds, for one form of a text. */
double fm_trials_estimate(const fm_trials *trials, double tokens);
flipmark_status fm_trials_run(fm_trials *trials, const flipmark_query *query);
/* Makes a test ready to report on the key's best trial, and gives its units with their places. */
flipmark_status fm_trials_return_to(fm_trials *trials, const fm_ring_entry *entry,
                                    flipmark_tokens *units);
void fm_trials_free(fm_trials *trials);
