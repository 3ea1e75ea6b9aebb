/* All that SIGHUP replaces. A request keeps the set that it began with. */
#pragma once

#include "batch.h"
#include "checker.h"
#include "documents/json.h"
#include "effort.h"
#include "model/model_reader.h"
#include "secrets.h"

/* What one thread needs to answer one request. */
typedef struct workbench {
  flipmark_checker *checker;
  batch_parser *batches;
  json_tree rows;
  effort *work;
  struct workbench *next;
} workbench;

/* What stays the same from one set to the next. */
typedef struct {
  double alpha;
  double outsiders_seconds; /* The most that an outsider's request may cost. 0: the default. */
  model_reader *helper;     /* Or NULL. Only the request in the model's lane may detect with it. */
} key_settings;

typedef struct {
  flipmark_ring *ring;
  flipmark_detector_options options;
  model_reader *helper;
  service_secrets secrets;
  char detector[17]; /* Names the ring as a whole, and none of its keys. */
  char alpha[32];    /* As it is signed. */
  bool reads_text;
  double seconds_a_byte, outsiders_seconds;
  size_t quick_bytes; /* A request up to this size takes about a millisecond at most. */
  size_t outsiders_bytes;
  size_t holders;
  workbench *idle;
} key_set;

/* Makes a new set the current one. On failure it prints the cause, and the old set stays. */
bool keys_load(const arguments *given, const key_settings *settings);
void keys_unload(void);

key_set *keys_hold(void);
void keys_release(key_set *keys);

/* Its detections stop when the effort does. */
workbench *workbench_take(key_set *keys, effort *work);
void workbench_return(key_set *keys, workbench *bench);
