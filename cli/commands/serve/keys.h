/* All that SIGHUP replaces. A request keeps the set that it began with. */
#pragma once

#include "batch.h"
#include "checker.h"
#include "documents/json.h"
#include "secrets.h"

/* What one thread needs to answer one request. */
typedef struct workbench {
  flipmark_checker *checker;
  batch_parser *batches;
  json_tree rows;
  struct workbench *next;
} workbench;

typedef struct {
  flipmark_ring *ring;
  flipmark_detector_options options;
  service_secrets secrets;
  char detector[17];  /* Names the ring as a whole, and none of its keys. */
  char alpha[32];     /* As it is signed. */
  size_t quick_bytes; /* A request up to this size takes about a millisecond at most. */
  size_t holders;
  workbench *idle;
} key_set;

/* Makes a new set the current one. On failure it prints the cause, and the old set stays. */
bool keys_load(const arguments *given, double alpha);
void keys_unload(void);

key_set *keys_hold(void);
void keys_release(key_set *keys);

workbench *workbench_take(key_set *keys);
void workbench_return(key_set *keys, workbench *bench);
