#include "lanes.h"

#include <time.h>

enum { STEP = 4, MOST_WAITING = 1024, MOMENT_NANOSECONDS = 200000000 };
#define FIRST_LANE_SECONDS 0.004

typedef struct {
  TAILQ_HEAD(, turn) waiting, working;
  size_t waiting_count, working_count;
  size_t width, most_each; /* How many may work: in all, and for one caller. */
  size_t most_waiting;
  uint64_t round; /* The latest that was let through. A caller has one turn in each. */
} lane;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static lane lanes[LANES];

void lanes_start(size_t threads, size_t model_queue) {
  for (size_t i = 0; i < TIMED_LANES; i++)
    lanes[i] = (lane){.width = threads, .most_each = threads, .most_waiting = MOST_WAITING};
  /* A parser may hang until its time is up, so there are many, and no caller gets them all. */
  size_t parsers = 8 + 4 * threads;
  lanes[LANE_OF_PARSERS] =
      (lane){.width = parsers, .most_each = parsers / 2, .most_waiting = MOST_WAITING};
  lanes[LANE_OF_MODEL] = (lane){.width = 1, .most_each = 1, .most_waiting = model_queue};
  for (lane *each = lanes; each < lanes + LANES; each++) {
    TAILQ_INIT(&each->waiting);
    TAILQ_INIT(&each->working);
  }
}

lane_id lane_for(double seconds) {
  lane_id index = 0;
  for (; seconds > FIRST_LANE_SECONDS && index + 1 < TIMED_LANES; index++) seconds /= STEP;
  return index;
}

static bool is_same_caller(const turn *one, const turn *other) {
  return one->is_operator == other->is_operator && one->caller == other->caller;
}

static bool may_work(const lane *self, const turn *next) {
  size_t own = 0;
  const turn *each;
  TAILQ_FOREACH(each, &self->working, links) own += is_same_caller(each, next);
  return own < self->most_each;
}

static void let_through(lane *self) {
  while (self->working_count < self->width) {
    turn *first = NULL, *each;
    TAILQ_FOREACH(each, &self->waiting, links) {
      if ((!first || each->round < first->round) && may_work(self, each)) first = each;
    }
    if (!first) return;
    TAILQ_REMOVE(&self->waiting, first, links);
    TAILQ_INSERT_TAIL(&self->working, first, links);
    self->waiting_count--;
    self->working_count++;
    if (first->round > self->round) self->round = first->round;
    first->has_come = true;
    pthread_cond_signal(&first->called);
  }
}

static void follow(turn *self, const turn *earlier) {
  if (is_same_caller(self, earlier) && earlier->round >= self->round)
    self->round = earlier->round + 1;
}

bool lane_join(turn *self, lane_id chosen) {
  lane *into = &lanes[chosen];
  pthread_mutex_lock(&lock);
  self->round = into->round;
  size_t own = 0;
  const turn *each;
  TAILQ_FOREACH(each, &into->working, links) follow(self, each);
  TAILQ_FOREACH(each, &into->waiting, links) {
    follow(self, each);
    own += is_same_caller(self, each);
  }
  /* One outsider may fill half of a queue. Only the model's is closed to the operator. */
  bool has_room = into->waiting_count < into->most_waiting;
  self->has_joined = self->is_operator ? has_room || chosen != LANE_OF_MODEL
                                       : has_room && 2 * own < into->most_waiting;
  if (self->has_joined) {
    self->lane = chosen;
    self->has_come = false;
    pthread_cond_init(&self->called, NULL);
    TAILQ_INSERT_TAIL(&into->waiting, self, links);
    into->waiting_count++;
    let_through(into);
  }
  pthread_mutex_unlock(&lock);
  return self->has_joined;
}

bool lane_wait(turn *self) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_nsec += MOMENT_NANOSECONDS;
  until.tv_sec += until.tv_nsec / 1000000000;
  until.tv_nsec %= 1000000000;
  pthread_mutex_lock(&lock);
  if (!self->has_come) pthread_cond_timedwait(&self->called, &lock, &until);
  bool has_come = self->has_come;
  pthread_mutex_unlock(&lock);
  return has_come;
}

void lane_leave(turn *self) {
  if (!self->has_joined) return;
  lane *from = &lanes[self->lane];
  pthread_mutex_lock(&lock);
  if (self->has_come) {
    TAILQ_REMOVE(&from->working, self, links);
    from->working_count--;
  } else {
    TAILQ_REMOVE(&from->waiting, self, links);
    from->waiting_count--;
  }
  let_through(from);
  pthread_mutex_unlock(&lock);
  pthread_cond_destroy(&self->called);
  self->has_joined = false;
}
