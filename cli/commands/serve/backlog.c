#include "backlog.h"

#include <pthread.h>

enum { MOST_SPARE = 32 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t added = PTHREAD_COND_INITIALIZER, ended = PTHREAD_COND_INITIALIZER;
static STAILQ_HEAD(, chore) waiting = STAILQ_HEAD_INITIALIZER(waiting);
static bool stopping;
static size_t threads, spare; /* A spare thread has no chore, and none waits for it. */

static void *do_chores(void *unused) {
  pthread_mutex_lock(&lock);
  for (;;) {
    while (STAILQ_EMPTY(&waiting) && !stopping) pthread_cond_wait(&added, &lock);
    chore *work = STAILQ_FIRST(&waiting);
    if (!work) break;
    STAILQ_REMOVE_HEAD(&waiting, links);
    pthread_mutex_unlock(&lock);
    work->run(work->context);
    MHD_resume_connection(work->connection);
    pthread_mutex_lock(&lock);
    if (spare == MOST_SPARE) break;
    spare++;
  }
  threads--;
  pthread_cond_signal(&ended);
  pthread_mutex_unlock(&lock);
  return unused;
}

static bool claim_thread(void) {
  if (spare) return spare--;
  pthread_t started;
  if (pthread_create(&started, NULL, do_chores, NULL)) return false;
  pthread_detach(started);
  threads++;
  return true;
}

bool backlog_add(chore *work) {
  pthread_mutex_lock(&lock);
  bool taken = !stopping && claim_thread();
  if (taken) {
    MHD_suspend_connection(work->connection);
    STAILQ_INSERT_TAIL(&waiting, work, links);
    pthread_cond_signal(&added);
  }
  pthread_mutex_unlock(&lock);
  return taken;
}

void backlog_stop(void) {
  pthread_mutex_lock(&lock);
  stopping = true;
  pthread_cond_broadcast(&added);
  while (threads) pthread_cond_wait(&ended, &lock);
  pthread_mutex_unlock(&lock);
}
