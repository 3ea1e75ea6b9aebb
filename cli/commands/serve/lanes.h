/* Says which long requests may work now. Work of each size has a lane of its own, so nothing waits
 * for what is much longer than itself, and within a lane callers take turns. The operating system
 * shares the cores among the few requests that all the lanes let through. */
#pragma once

#include "limit.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

/* The lanes below TIMED_LANES are for detection, by its cost. */
enum { TIMED_LANES = 10, LANE_OF_PARSERS = TIMED_LANES, LANE_OF_MODEL, LANES };
typedef unsigned lane_id;

typedef struct turn {
  caller_id caller;
  bool is_operator;
  /* The rest starts as zeros. */
  bool has_joined, has_come;
  lane_id lane;
  uint64_t round;
  pthread_cond_t called;
  TAILQ_ENTRY(turn) links;
} turn;

/* Call it once, first. `model_queue` requests may wait for the model. */
void lanes_start(size_t threads, size_t model_queue);
lane_id lane_for(double seconds);
/* False if too many are waiting. */
bool lane_join(turn *self, lane_id chosen);
/* False if the turn has not come after a moment. */
bool lane_wait(turn *self);
/* It does nothing outside a lane. */
void lane_leave(turn *self);
