#include "child.h"
#include "programs.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
  pthread_mutex_t lock;
  child *children[16];
  size_t count;
} idle = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void forget(child *self) {
  close(self->socket);
  stream_close(&self->answers);
  free(self);
}

static void lock_idle(void) { pthread_mutex_lock(&idle.lock); }
static void unlock_idle(void) { pthread_mutex_unlock(&idle.lock); }

/* Two processes that shared a child would get each other's texts. */
static void leave_idle_to_parent(void) {
  while (idle.count) forget(idle.children[--idle.count]);
  unlock_idle();
}

/* They would end by themselves, but a container may have nothing that reaps orphans. */
__attribute__((destructor)) static void end_idle(void) {
  if (pthread_mutex_trylock(&idle.lock) != 0) return;
  while (idle.count) child_end(idle.children[--idle.count]);
  unlock_idle();
}

static void watch_forks(void) { pthread_atfork(lock_idle, unlock_idle, leave_idle_to_parent); }

static child *start(const char **problem) {
  child *self = calloc(1, sizeof *self);
  int ends[2];
  if (!self || !open_channel(ends)) {
    *problem = strerror(errno);
    free(self);
    return NULL;
  }
  *problem = host_start_child(ends[1], &self->id);
  close(ends[1]);
  self->socket = ends[0];
  self->source = plain_source_of(NULL, 0, self->socket);
  self->answers = stream_of(&self->source.base);
  self->answers.limit = FLIPMARK_TEXT_LIMIT;
  if (!*problem) return self;
  forget(self);
  return NULL;
}

child *child_borrow(const char **problem) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  for (;;) {
    lock_idle();
    child *kept = idle.count ? idle.children[--idle.count] : NULL;
    unlock_idle();
    if (!kept) return start(problem);
    /* An idle child has nothing to say, unless it has died. */
    if (poll(&(struct pollfd){.fd = kept->socket, .events = POLLIN}, 1, 0) == 0) return kept;
    child_end(kept);
  }
}

void child_give_back(child *self) {
  bool is_clean = !self->unfinished && !self->answers.available && !self->answers.ended;
  if (is_clean) {
    stream_close(&self->answers);
    self->answers = stream_of(&self->source.base);
    self->answers.limit = FLIPMARK_TEXT_LIMIT;
  }
  lock_idle();
  bool is_kept = is_clean && idle.count < ELEMENTS(idle.children);
  if (is_kept) idle.children[idle.count++] = self;
  unlock_idle();
  if (!is_kept) child_end(self);
}

void child_end(child *self) {
  /* If the caller reaps its children itself, the id may be another process's by now. */
  siginfo_t state;
  if (waitid(P_PID, (id_t)self->id, &state, WEXITED | WNOHANG | WNOWAIT) == 0) {
    kill(-self->id, SIGKILL);
    kill(self->id, SIGKILL);
    reap_program(self->id);
  }
  forget(self);
}
