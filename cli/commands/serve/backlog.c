#include "backlog.h"
#include "allocate.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static STAILQ_HEAD(, chore) waiting = STAILQ_HEAD_INITIALIZER(waiting);
static bool stopping;
static pthread_t *workers;
static size_t worker_count;

static chore *next_chore(void) {
  pthread_mutex_lock(&lock);
  while (STAILQ_EMPTY(&waiting) && !stopping) pthread_cond_wait(&changed, &lock);
  chore *work = STAILQ_FIRST(&waiting);
  if (work) STAILQ_REMOVE_HEAD(&waiting, links);
  pthread_mutex_unlock(&lock);
  return work;
}

static void *do_chores(void *unused) {
  for (chore *work; (work = next_chore());) {
    work->run(work->context);
    MHD_resume_connection(work->connection);
  }
  return unused;
}

bool backlog_start(size_t threads) {
  workers = must_have(calloc(threads, sizeof *workers));
  for (; worker_count < threads; worker_count++)
    if (pthread_create(&workers[worker_count], NULL, do_chores, NULL)) return false;
  return true;
}

bool backlog_add(chore *work) {
  pthread_mutex_lock(&lock);
  bool taken = !stopping;
  if (taken) {
    MHD_suspend_connection(work->connection);
    STAILQ_INSERT_TAIL(&waiting, work, links);
    pthread_cond_signal(&changed);
  }
  pthread_mutex_unlock(&lock);
  return taken;
}

void backlog_stop(void) {
  pthread_mutex_lock(&lock);
  stopping = true;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
  while (worker_count) pthread_join(workers[--worker_count], NULL);
  free(workers);
}
