/* Looks after one long request as it works: gives it its turns, and stops it if its caller has gone
 * or it costs too much. Work on an event loop has a NULL effort, and is never stopped. */
#pragma once

#include "lanes.h"
#include "watch.h"

typedef struct {
  turn place;
  watched *watch;
  double most_seconds; /* Of CPU time, if the caller is an outsider. */
  /* The rest starts as zeros. */
  reply refused; /* Why it must stop, once it must. */
  double started, last_look;
} effort;

/* Waits for a turn. Whenever one of these two is false, `refused` is set. */
bool effort_enter(effort *self, lane_id lane);
/* Ask every few milliseconds. It may wait for a turn in a slower lane. */
bool effort_goes_on(effort *self);
/* Gives up its turn. Returns the reply, or frees it and returns the reason for stopping. */
reply effort_end(effort *self, reply made);
