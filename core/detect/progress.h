/* Work done so far, for the caller's callback. It is counted in the seconds that it should take, so
 * no clock is read, and a text is polled at the same points on every run. */
#pragma once

#include "base.h"

typedef struct {
  bool (*callback)(void *self, double done);
  void *self;
  double expected, spent; /* On this text. */
  double done;            /* What the callback was last told. */
  double unpolled;        /* It carries over, so a stream of short texts is polled too. */
} fm_progress;

flipmark_status fm_progress_poll(fm_progress *progress);

/* Fails if the caller cancels. `progress` may be NULL. */
static inline flipmark_status fm_progress_add(fm_progress *progress, double seconds) {
  const double between_polls = 0.002;
  if (!progress || !progress->callback) return FLIPMARK_OK;
  progress->spent += seconds;
  progress->unpolled += seconds;
  return progress->unpolled < between_polls ? FLIPMARK_OK : fm_progress_poll(progress);
}
