#include "stopwatch.h"

#include <malloc.h>
#include <math.h>
#include <time.h>

static double read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

double microseconds(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }
double wall_microseconds(void) { return read_clock(CLOCK_MONOTONIC); }

double time_calls(void (*call)(void *), void *context, size_t calls) {
  double least = INFINITY;
  for (int round = 0; round < 5; round++) {
    double start = microseconds();
    for (size_t i = 0; i < calls; i++) call(context);
    least = fmin(least, (microseconds() - start) / (double)calls);
  }
  return least;
}

size_t bytes_in_use(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

const char *outcome(bool met) { return met ? "met" : "**missed**"; }
