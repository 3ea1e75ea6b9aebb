/* Checks rows on several threads, in bounded memory, and reports them in input order. */
#pragma once

#include "documents/rows.h"
#include "ring.h"

typedef struct {
  row_reader *reader;
  key_ring *ring;
  flipmark_detector_options options;
  model_reader *helper; /* May be NULL. With one, there must be one thread. */
  size_t threads;
  /* Called for one row at a time. A row that could not be read comes as a finding with an error.
   * Returning false stops the work. */
  bool (*report)(void *context, const row *input, const finding *found);
  void *context;
} pipeline_job;

/* False if it was stopped early. If stdout failed, errno says how. */
bool pipeline_run(const pipeline_job *job);
