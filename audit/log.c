/* A bounded queue of lines, and the thread that empties it. No lock is held while it writes. */
#include "audit.h"
#include "log_file.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <time.h>

enum { MOST_QUEUED_BYTES = 8 << 20, FLUSH_SECONDS = 2, SECONDS_BETWEEN_WARNINGS = 10 };

typedef struct queued_line {
  STAILQ_ENTRY(queued_line) link;
  size_t length;
  char text[];
} queued_line;

struct audit_log {
  log_file file;
  void (*say)(const char *);
  pthread_mutex_t lock; /* For all that follows. */
  pthread_cond_t changed;
  STAILQ_HEAD(, queued_line) queue; /* A line stays first while it is being written. */
  size_t queued_bytes;
  _Atomic uint64_t *counter;
  uint64_t lost, lost_in_file, lost_said; /* In all; as the file tells; as `say` was told. */
  time_t last_said;
  const char *cause; /* Of the last loss. */
  bool closed;       /* The thread then frees the log. */
};

static void count_lost(audit_log *log, uint64_t lines, const char *cause) {
  log->lost += lines;
  log->cause = cause;
  if (log->counter) *log->counter += lines;
}

static void unlock_and_warn(audit_log *log, bool however_recently) {
  char message[256] = "";
  void (*say)(const char *) = log->say;
  time_t now = time(NULL);
  bool due = however_recently || now - log->last_said >= SECONDS_BETWEEN_WARNINGS;
  if (say && due && log->lost > log->lost_said) {
    snprintf(message, sizeof message, "the audit log has lost %" PRIu64 " line%s so far: %s",
             log->lost, log->lost == 1 ? "" : "s", log->cause);
    log->lost_said = log->lost;
    log->last_said = now;
  }
  pthread_mutex_unlock(&log->lock);
  if (*message) say(message);
}

static void drop_first(audit_log *log) {
  queued_line *first = STAILQ_FIRST(&log->queue);
  STAILQ_REMOVE_HEAD(&log->queue, link);
  log->queued_bytes -= first->length;
  free(first);
}

/* Called and left with the lock. The file tells of its gaps as soon as it takes lines again. */
static void write_first(audit_log *log) {
  const queued_line *first = STAILQ_FIRST(&log->queue);
  uint64_t gap = log->file.path ? log->lost - log->lost_in_file : 0;
  pthread_mutex_unlock(&log->lock);
  char notice[AUDIT_LINE_SIZE];
  bool written = log_file_append(&log->file, first->text, first->length);
  int cause = errno;
  bool told = written && gap && log_file_append(&log->file, notice, audit_loss_line(gap, notice));
  pthread_mutex_lock(&log->lock);
  if (told) log->lost_in_file += gap;
  if (!written) {
    count_lost(log, 1, strerror(cause));
    unlock_and_warn(log, false);
    pthread_mutex_lock(&log->lock);
  }
  drop_first(log);
}

static void destroy(audit_log *log) {
  while (!STAILQ_EMPTY(&log->queue)) drop_first(log);
  log_file_close(&log->file);
  pthread_cond_destroy(&log->changed);
  pthread_mutex_destroy(&log->lock);
  free(log);
}

static void *keep_writing(void *argument) {
  audit_log *log = argument;
  pthread_mutex_lock(&log->lock);
  while (!log->closed) {
    if (STAILQ_EMPTY(&log->queue)) {
      pthread_cond_broadcast(&log->changed);
      pthread_cond_wait(&log->changed, &log->lock);
    } else {
      write_first(log);
    }
  }
  pthread_mutex_unlock(&log->lock);
  destroy(log);
  return NULL;
}

int audit_start_thread(void *(*run)(void *), void *argument) {
  sigset_t all, before;
  pthread_t thread;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(&thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error ? error : pthread_detach(thread);
}

static audit_log *start(log_file file, _Atomic uint64_t *lost, void (*say)(const char *)) {
  audit_log *log = malloc(sizeof *log);
  if (!log) {
    log_file_close(&file);
    return NULL;
  }
  *log = (audit_log){.file = file, .say = say, .counter = lost};
  pthread_mutex_init(&log->lock, NULL);
  pthread_cond_init(&log->changed, NULL);
  STAILQ_INIT(&log->queue);
  int error = audit_start_thread(keep_writing, log);
  if (!error) return log;
  destroy(log);
  errno = error;
  return NULL;
}

audit_log *audit_log_open(const char *path, _Atomic uint64_t *lost, void (*say)(const char *)) {
  log_file file;
  return log_file_open(&file, path) ? start(file, lost, say) : NULL;
}

audit_log *audit_log_on_stream(int descriptor) {
  return start((log_file){NULL, descriptor}, NULL, NULL);
}

void audit_log_write(audit_log *log, const char *line, size_t length) {
  pthread_mutex_lock(&log->lock);
  bool fits = log->queued_bytes + length <= MOST_QUEUED_BYTES;
  queued_line *entry = fits ? malloc(sizeof *entry + length) : NULL;
  if (entry) {
    entry->length = length;
    memcpy(entry->text, line, length);
    STAILQ_INSERT_TAIL(&log->queue, entry, link);
    log->queued_bytes += length;
    pthread_cond_broadcast(&log->changed);
  } else {
    count_lost(log, 1, fits ? "out of memory" : "the file takes them too slowly");
  }
  unlock_and_warn(log, false);
}

/* Returns, with the lock, how many lines are still queued. */
static uint64_t lock_and_drain(audit_log *log) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += FLUSH_SECONDS;
  pthread_mutex_lock(&log->lock);
  while (!STAILQ_EMPTY(&log->queue) &&
         !pthread_cond_timedwait(&log->changed, &log->lock, &deadline)) {
  }
  uint64_t left = 0;
  const queued_line *each;
  STAILQ_FOREACH(each, &log->queue, link) left++;
  return left;
}

void audit_log_close(audit_log *log) {
  if (!log) return;
  uint64_t left = lock_and_drain(log);
  if (left) count_lost(log, left, "the file had not taken them when it was closed");
  log->counter = NULL;
  log->closed = true;
  pthread_cond_broadcast(&log->changed);
  unlock_and_warn(log, true);
}
