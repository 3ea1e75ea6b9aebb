/* The child's side: it reads each file that it is sent, and sends back the items. */
#include "wire.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

typedef struct {
  int socket;
  byte_buffer unsent;
  reading *job;
  bool reader_is_gone;
} outlet;

static void lower_limit(int resource, rlim_t most) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur <= most) return;
  limit.rlim_cur = most;
  setrlimit(resource, &limit);
}

static void confine(void) {
  /* In a session of its own, it is ended together with a program that it runs, and a terminal's
   * Ctrl-C goes to the reader alone. */
  setsid();
  lower_limit(RLIMIT_CORE, 0);
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__
  lower_limit(RLIMIT_DATA, (rlim_t)3 << 30); /* zstd --long=31 takes 2 GiB of it. */
#endif
}

/* The reader ends a child that hangs. This ends one whose reader has died meanwhile. */
static void allow_processor_time(unsigned seconds) {
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = 4 * (time_t)seconds}, NULL);
}

static void flush(void *taker) {
  outlet *self = taker;
  if (!self->unsent.length && !self->unsent.failed) return;
  if (self->unsent.failed || !wire_send(self->socket, self->unsent.bytes, self->unsent.length))
    self->reader_is_gone = self->job->stopped = true;
  if (self->unsent.length > 4 * STREAM_BLOCK) buffer_free(&self->unsent);
  buffer_cut(&self->unsent, 0);
  allow_processor_time(self->job->seconds);
}

static void take(void *taker, document_item *item) {
  outlet *self = taker;
  wire_add_item(&self->unsent, item);
  document_item_free(item);
  if (self->unsent.length >= STREAM_BLOCK) flush(self);
}

static const char *flush_before_waiting(void *taker, int descriptor) {
  (void)descriptor;
  flush(taker);
  return NULL;
}

static bool perform(const task *work, int socket, const host_parsers *parsers) {
  json_tree json = {0};
  outlet out = {.socket = socket};
  reading job = {.options = &work->options,
                 .parsers = parsers,
                 .json = &json,
                 .take = take,
                 .flush = flush,
                 .taker = &out,
                 .seconds = work->seconds};
  out.job = &job;
  allow_processor_time(work->seconds);
  plain_source source = plain_source_of(work->bytes, work->length, work->descriptor);
  source.before_read = work->can_seek ? NULL : flush_before_waiting;
  source.context = &out;
  input in = {.job = &job,
              .source = work->source,
              .name = work->name,
              .format_name = work->options.format,
              .size = work->size,
              .descriptor = work->can_seek ? work->descriptor : -1,
              .is_listed = work->is_listed};
  if (work->can_seek) lseek(work->descriptor, 0, SEEK_SET);
  input_start(&in, &source.base);
  while (input_step(&in)) continue;
  input_end(&in);
  json_free(&json);
  if (job.out_of_memory) {
    job.stopped = false;
    deliver_fault(&in, NO_MEMORY);
  }
  wire_add_item(&out.unsent, NULL);
  flush(&out);
  buffer_free(&out.unsent);
  return !out.reader_is_gone;
}

void documents_serve(int socket, const host_parsers *parsers) {
  confine();
  for (bool going = true; going;) {
    task work = {.descriptor = -1};
    char *storage = NULL;
    going = wire_receive_task(socket, &work, &storage) && perform(&work, socket, parsers);
    if (work.descriptor >= 0) close(work.descriptor);
    free(storage);
  }
}
