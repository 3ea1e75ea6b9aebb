#include "effort.h"
#include "clock.h"

#include <stdlib.h>

/* A marked or disguised text, or one of digits, costs a few times its estimate. */
enum { OVERRUN = 4 };
#define SECONDS_BETWEEN_LOOKS 0.005

static bool stop(effort *self, reply reason) {
  self->refused = reason;
  return false;
}

static bool is_awaited(effort *self) {
  return !watch_finds_hang_up(self->watch) ||
         stop(self, refusal(STATUS_HUNG_UP, "the connection was closed before the answer"));
}

bool effort_enter(effort *self, lane_id lane) {
  if (!self) return true;
  if (!self->started) self->started = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
  lane_leave(&self->place);
  if (!lane_join(&self->place, lane)) return stop(self, refusal_for_now("too many are waiting"));
  while (!lane_wait(&self->place))
    if (!is_awaited(self)) return false;
  self->last_look = clock_seconds(CLOCK_MONOTONIC);
  return is_awaited(self);
}

bool effort_goes_on(effort *self) {
  if (!self) return true;
  if (self->refused.status) return false;
  double now = clock_seconds(CLOCK_MONOTONIC);
  if (now - self->last_look < SECONDS_BETWEEN_LOOKS) return true;
  self->last_look = now;
  if (!is_awaited(self)) return false;
  double spent = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - self->started;
  if (!self->place.is_operator && spent > OVERRUN * self->most_seconds)
    return stop(self, refusal(STATUS_TOO_LARGE, "without the token, this takes too long to test; "
                                                "send it in parts"));
  /* What outruns its estimate must not hold up those that keep to theirs. */
  lane_id due = lane_for(spent);
  return due <= self->place.lane || effort_enter(self, due);
}

reply effort_end(effort *self, reply made) {
  lane_leave(&self->place);
  if (!self->refused.status) return made;
  free(made.body);
  return self->refused;
}
