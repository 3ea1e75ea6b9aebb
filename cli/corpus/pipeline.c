#include "pipeline.h"
#include "allocate.h"
#include "finding.h"
#include "output.h"
#include "progress.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

/* Spare batches let the other threads run ahead while one is on a long text, up to a budget. */
enum { BATCH_ROWS = 128, BATCH_BYTES = 1 << 17, BATCHES_A_THREAD = 8, BUDGET_A_THREAD = 1 << 24 };

typedef struct {
  checked_item rows[BATCH_ROWS];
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
  uint64_t bytes_done;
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
  document_reader *reader = self->job->reader;
  /* A model is slow enough to report each. */
  size_t most_rows = self->job->helper ? 1 : BATCH_ROWS;
  work->count = work->bytes = 0;
  do {
    document_item *next = &work->rows[work->count].item;
    if ((self->exhausted = !documents_next(reader, next))) break;
    work->bytes += next->length * (next->kind == ITEM_IDS ? sizeof *next->ids : 1);
  } while (++work->count < most_rows && work->bytes < BATCH_BYTES && !documents_may_block(reader));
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

static void check_row(flipmark_checker *checker, model_reader *helper, checked_item *row) {
  if (helper) model_reader_set_prompt(helper, row->item.prompt);
  const flipmark_finding *found;
  row->is_fatal = check_item(checker, &row->item, 1, &found) != FLIPMARK_OK;
  flipmark_finding fatal = {.source = row->item.source, .error = flipmark_last_error()};
  row->finding = must_have(finding_copy(row->is_fatal ? &fatal : found));
}

static void report_batch(pipeline *self, batch *work) {
  progress_hide(&self->bar);
  for (checked_item *row = work->rows; row < work->rows + work->count; row++) {
    if (!self->stopped) self->job->report(self->job->context, row);
    self->stopped |= row->is_fatal;
    self->bytes_done = row->item.bytes_read;
    document_item_free(&row->item);
    free(row->finding);
  }
  if (!self->stopped && (fflush(stdout) != 0 || ferror(stdout))) {
    self->stopped = true;
    self->write_error = errno;
  }
  self->texts += work->count;
  self->bytes_held -= work->bytes;
  work->checked = false;
  if (work->count && !self->stopped) progress_show(&self->bar, self->texts, self->bytes_done);
}

static void finish_batch(pipeline *self, batch *work) {
  pthread_mutex_lock(&self->reporting);
  work->checked = true;
  for (; (work = &self->batches[self->reported % self->batch_count])->checked; self->reported++)
    report_batch(self, work);
  pthread_cond_signal(&self->room);
  pthread_mutex_unlock(&self->reporting);
}

typedef struct {
  pipeline *shared;
  batch *work;
  size_t row;
} worker;

/* Within a long text. The bar follows the batch that is next to be reported. */
static bool show_progress(void *context, double done) {
  const worker *self = context;
  pipeline *shared = self->shared;
  pthread_mutex_lock(&shared->reporting);
  if (self->work == &shared->batches[shared->reported % shared->batch_count]) {
    const checked_item *row = &self->work->rows[self->row];
    double start = (double)(self->row ? row[-1].item.bytes_read : shared->bytes_done);
    progress_show(&shared->bar, shared->texts + self->row,
                  (uint64_t)(start + done * ((double)row->item.bytes_read - start)));
  }
  bool goes_on = !shared->stopped;
  pthread_mutex_unlock(&shared->reporting);
  return goes_on;
}

static flipmark_status attach_model(void *helper, flipmark_detector *detector) {
  return model_reader_attach(helper, detector);
}

static void *work_through(void *shared) {
  worker self = {.shared = shared};
  const pipeline_job *job = self.shared->job;
  flipmark_detector_options options = job->options;
  options.progress = self.shared->bar.wanted ? show_progress : NULL;
  options.progress_self = &self;
  flipmark_checker *checker;
  if (flipmark_checker_new(job->ring, &options, &checker)) exit(fail("%s", flipmark_last_error()));
  if (job->helper) flipmark_checker_set_up(checker, attach_model, job->helper);
  for (; (self.work = take_batch(shared)); finish_batch(shared, self.work))
    for (self.row = 0; self.row < self.work->count; self.row++)
      check_row(checker, job->helper, &self.work->rows[self.row]);
  flipmark_checker_free(checker);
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
  if (!self.stopped && documents_status(job->reader)) return !fail("%s", flipmark_last_error());
  errno = self.write_error;
  return !self.stopped;
}
