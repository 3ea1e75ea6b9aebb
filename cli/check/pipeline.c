#include "pipeline.h"
#include "allocate.h"
#include "progress.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

/* Spare batches let the other threads run ahead while one is on a long text, up to a budget. */
enum { BATCH_ROWS = 128, BATCH_BYTES = 1 << 17, BATCHES_A_THREAD = 8, BUDGET_A_THREAD = 1 << 24 };

typedef struct {
  row rows[BATCH_ROWS];
  finding findings[BATCH_ROWS];
  size_t count, bytes;
  bool checked;
} batch;

typedef struct {
  const pipeline_job *job;
  batch *batches; /* A circular queue. */
  size_t batch_count;

  pthread_mutex_t reading; /* Guards the reader, `started` and `exhausted`. */
  size_t started;
  bool exhausted;

  pthread_mutex_t reporting; /* Guards the rest. */
  pthread_cond_t room;
  size_t reported, texts, bytes_held;
  bool stopped;
  int write_error;
  progress_bar bar;
} pipeline;

static bool wait_for_room(pipeline *self) {
  pthread_mutex_lock(&self->reporting);
  while (!self->stopped && (self->started - self->reported == self->batch_count ||
                            (self->started - self->reported >= self->job->threads &&
                             self->bytes_held > self->job->threads * BUDGET_A_THREAD)))
    pthread_cond_wait(&self->room, &self->reporting);
  bool going = !self->stopped;
  pthread_mutex_unlock(&self->reporting);
  return going;
}

static void fill(pipeline *self, batch *work) {
  row_reader *reader = self->job->reader;
  size_t most_rows =
      self->job->helper ? 1 : BATCH_ROWS; /* A model is slow enough to report each. */
  work->count = work->bytes = 0;
  do {
    row *next = &work->rows[work->count];
    if ((self->exhausted = !rows_next(reader, next))) break;
    work->bytes += next->length * (next->ids ? sizeof *next->ids : 1);
  } while (++work->count < most_rows && work->bytes < BATCH_BYTES && !rows_may_block(reader));
  pthread_mutex_lock(&self->reporting);
  self->bytes_held += work->bytes;
  pthread_mutex_unlock(&self->reporting);
}

static batch *take_batch(pipeline *self) {
  batch *work = NULL;
  pthread_mutex_lock(&self->reading);
  if (!self->exhausted && wait_for_room(self)) {
    work = &self->batches[self->started++ % self->batch_count];
    fill(self, work);
  }
  pthread_mutex_unlock(&self->reading);
  return work;
}

static finding check_row(checker *tool, model_reader *helper, const row *input) {
  if (helper) model_reader_set_prompt(helper, input->prompt);
  if (input->error) return (finding){.error = formatted("%s", input->error)};
  return input->ids ? check_ids(tool, input->ids, input->length)
                    : check_text(tool, input->text, input->length);
}

static void report_batch(pipeline *self, batch *work) {
  progress_hide(&self->bar);
  for (size_t i = 0; i < work->count; i++) {
    if (!self->stopped)
      self->stopped = !self->job->report(self->job->context, &work->rows[i], &work->findings[i]);
    row_free(&work->rows[i]);
    finding_free(&work->findings[i]);
  }
  if (!self->stopped && (fflush(stdout) != 0 || ferror(stdout))) {
    self->stopped = true;
    self->write_error = errno;
  }
  self->texts += work->count;
  self->bytes_held -= work->bytes;
  work->checked = false;
  if (work->count && !self->stopped)
    progress_show(&self->bar, self->texts, work->rows[work->count - 1].bytes_read);
}

static void finish_batch(pipeline *self, batch *work) {
  pthread_mutex_lock(&self->reporting);
  work->checked = true;
  for (; (work = &self->batches[self->reported % self->batch_count])->checked; self->reported++)
    report_batch(self, work);
  pthread_cond_signal(&self->room);
  pthread_mutex_unlock(&self->reporting);
}

static void *work_through(void *shared) {
  pipeline *self = shared;
  checker *tool = checker_new(self->job->ring, &self->job->options);
  checker_use_model_reader(tool, self->job->helper);
  for (batch *work; (work = take_batch(self)); finish_batch(self, work))
    for (size_t i = 0; i < work->count; i++)
      work->findings[i] = check_row(tool, self->job->helper, &work->rows[i]);
  checker_free(tool);
  return NULL;
}

bool pipeline_run(const pipeline_job *job) {
  pipeline self = {.job = job,
                   .batch_count = job->threads * BATCHES_A_THREAD,
                   .reading = PTHREAD_MUTEX_INITIALIZER,
                   .reporting = PTHREAD_MUTEX_INITIALIZER,
                   .room = PTHREAD_COND_INITIALIZER,
                   .bar = progress_start(job->reader)};
  self.batches = must_have(calloc(self.batch_count, sizeof(batch)));
  pthread_t *helpers = must_have(calloc(job->threads, sizeof(pthread_t)));
  size_t running = 0;
  /* If the system refuses a thread, the others do its share. */
  while (running + 1 < job->threads &&
         !pthread_create(&helpers[running], NULL, work_through, &self))
    running++;
  work_through(&self);
  while (running--) pthread_join(helpers[running], NULL);
  progress_hide(&self.bar);
  free(helpers);
  free(self.batches);
  errno = self.write_error;
  return !self.stopped;
}
