/* Checks texts on several threads, in bounded memory, and reports them in input order. */
#pragma once

#include "checker.h"
#include "model/model_reader.h"

typedef struct {
  document_item item;
  flipmark_finding *finding;
  bool is_fatal; /* The error lies in the keys or tokenizers, so the work stops here. */
} checked_item;

typedef struct {
  document_reader *reader;
  flipmark_ring *ring;
  flipmark_detector_options options;
  model_reader *helper; /* May be NULL. With one, there must be one thread. */
  size_t threads;
  void (*report)(void *context, const checked_item *checked); /* For one item at a time. */
  void *context;
} pipeline_job;

/* False if it stopped early. If stdout failed, errno says how; any other cause has been said. */
bool pipeline_run(const pipeline_job *job);
