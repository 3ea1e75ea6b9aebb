#include "reader.h"
#include "common.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { SECONDS = 30, UPLOAD_SECONDS = 10, MOST_SECONDS = 1000000 };

/* ---- Opening ---- */

static flipmark_status check_format(const char *name) {
  if (!name || format_named(name)) return FLIPMARK_OK;
  byte_buffer names = {0};
  for (const format *const *each = FORMATS; *each; each++) {
    if (!(*each)->name) continue;
    if (names.length) buffer_add_string(&names, ", ");
    buffer_add_string(&names, (*each)->name);
  }
  text_set_error("--format takes %s, not '%s'; the other formats are known by their content",
                 buffer_string(&names), name);
  buffer_free(&names);
  return FLIPMARK_ERROR_ARGUMENT;
}

static flipmark_status check_encoding(const char *name) {
  if (!name) return FLIPMARK_OK;
  byte_stream nothing = stream_of(NULL);
  byte_source *decoder = host_decode(&nothing, name);
  if (!decoder) return TEXT_FAIL(ARGUMENT, "'%s' is not an encoding; 'iconv -l' lists them", name);
  decoder->close(decoder);
  return FLIPMARK_OK;
}

static unsigned allowed_seconds(const document_options *options) {
  const char *given = getenv("FLIPMARK_PARSER_SECONDS");
  unsigned long seconds = given ? strtoul(given, NULL, 10) : 0;
  if (seconds) return (unsigned)least(seconds, MOST_SECONDS);
  return options->is_upload ? UPLOAD_SECONDS : SECONDS;
}

flipmark_status documents_open(const char *const *paths, size_t count,
                               const document_options *options, document_reader **reader) {
  *reader = NULL;
  TEXT_TRY(check_format(options->format));
  TEXT_TRY(check_encoding(options->encoding));
  document_reader *self = *reader = calloc(1, sizeof *self);
  if (!self) return TEXT_FAIL_MEMORY();
  self->options = *options;
  self->paths = paths;
  self->path_count = count;
  self->walk = walk_start(paths, count);
  self->walk.lists_hidden = true;
  self->child_count = options->threads ? least(options->threads, MOST_CHILDREN) : 1;
  self->seconds = allowed_seconds(options);
  return FLIPMARK_OK;
}

static void take(void *taker, document_item *item) {
  document_reader *self = taker;
  open_file *file = queued_file(self, 0);
  if (item->bytes_read > file->bytes_read) file->bytes_read = item->bytes_read;
  item->bytes_read = self->earlier_bytes + file->bytes_read;
  if (text_grow(&self->items, &self->item_capacity, self->item_count + 1, sizeof *item)) {
    self->items[self->item_count++] = *item;
  } else {
    document_item_free(item);
    self->out_of_memory = true;
  }
}

static open_file *queue_file(document_reader *self, const char *path) {
  open_file *file = calloc(1, sizeof *file);
  if (file) {
    self->files[(self->first_file + self->file_count++) % MOST_OPEN] = file;
    file->descriptor = -1;
    file->path = text_copy(path, strlen(path));
    buffer_add_printable(&file->source_name, path);
    file->job = (reading){.options = &self->options,
                          .json = &self->json,
                          .take = take,
                          .taker = self,
                          .outermost = &file->in};
    file->in = (input){.job = &file->job,
                       .source = buffer_string(&file->source_name),
                       .name = file->path,
                       .format_name = self->options.format,
                       .descriptor = -1};
  }
  self->out_of_memory |= !file || !file->path || file->source_name.failed;
  return self->out_of_memory ? NULL : file;
}

flipmark_status documents_open_bytes(const char *name, const void *bytes, size_t length,
                                     const document_options *options, document_reader **reader) {
  TEXT_TRY(documents_open(NULL, 0, options, reader));
  open_file *file = queue_file(*reader, name);
  if (!file) {
    documents_close(*reader);
    *reader = NULL;
    return TEXT_FAIL_MEMORY();
  }
  file->source = plain_source_of(bytes, length, -1);
  file->in.size = (*reader)->given_bytes = length;
  return FLIPMARK_OK;
}

static const char *wait_for_pipe(void *context, int descriptor) {
  document_reader *self = context;
  while (!wait_briefly(self, descriptor))
    if (self->is_cancelled) return CANCELLED;
  return NULL;
}

/* Nothing is opened yet, since a named pipe would wait for its writer. */
static bool queue_next_path(document_reader *self) {
  const found_file *found = walk_next(&self->walk);
  open_file *file = found ? queue_file(self, found->path) : NULL;
  if (!file) return false;
  bool is_regular = S_ISREG(found->status.st_mode);
  file->problem = found->problem;
  file->is_pipe = !is_regular || !strcmp(found->path, "-");
  file->in.is_listed = found->in_folder;
  if (file->is_pipe)
    file->in.name = "";
  else
    file->in.size = (uint64_t)found->status.st_size;
  if (found->is_hidden) file->reason_to_skip = "it is hidden";
  if (is_regular && self->options.output && is_same_file(&found->status, self->options.output)) {
    if (found->in_folder)
      file->reason_to_skip = "it is where the output goes";
    else
      file->problem = "it is also where the output goes; send that elsewhere";
  }
  return true;
}

static bool is_settled(const open_file *file) { return file->problem || file->reason_to_skip; }

static void start_file(document_reader *self, open_file *file) {
  if (!file->source.base.read) {
    file->descriptor = strcmp(file->path, "-") ? open(file->path, O_RDONLY | O_CLOEXEC)
                                               : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (file->descriptor < 0) {
      file->problem = strerror(errno);
      return;
    }
    file->source = plain_source_of(NULL, 0, file->descriptor);
    file->source.before_read = file->is_pipe && self->options.is_cancelled ? wait_for_pipe : NULL;
    file->source.context = self;
  }
  input *in = &file->in;
  file->work = (task){.source = in->source,
                      .name = in->name,
                      .bytes = file->source.bytes,
                      .length = file->source.length,
                      .descriptor = file->descriptor,
                      .size = in->size,
                      .can_seek = file->descriptor >= 0 && !file->is_pipe,
                      .is_listed = in->is_listed,
                      .seconds = self->seconds,
                      .options = self->options};
  input_start(in, &file->source.base);
  if (in->format->in_caller) return;
  if (file->is_pipe) {
    file->work.bytes = in->raw.buffer;
    file->work.length = in->raw.bytes_read;
  }
  delegate(self, file);
  input_end(in);
}

/* Keeps the children busy with the next files. A pipe waits for its turn. */
static void run_ahead(document_reader *self) {
  while (self->file_count < self->child_count * FILES_A_CHILD) {
    const open_file *last = queued_file(self, self->file_count - 1);
    if ((last->is_pipe && !is_settled(last)) || !queue_next_path(self)) return;
    open_file *file = queued_file(self, self->file_count - 1);
    if (!is_settled(file) && !file->is_pipe) start_file(self, file);
  }
}

/* ---- Reading ---- */

static void close_first_file(document_reader *self) {
  open_file *file = queued_file(self, 0);
  self->first_file++;
  self->file_count--;
  self->earlier_bytes += file->in.size ? file->in.size : file->bytes_read;
  input_end(&file->in);
  if (file->descriptor >= 0) close(file->descriptor);
  buffer_free(&file->source_name);
  free(file->path);
  free(file);
}

/* False at the file's end. */
static bool advance(document_reader *self, open_file *file) {
  if (!is_settled(file) && !file->in.format) start_file(self, file);
  if (file->reason_to_skip) return deliver_skip(&file->in, "", "%s", file->reason_to_skip);
  if (file->problem) return deliver_fault(&file->in, file->problem);
  if (!file->parser) return input_step(&file->in);
  run_ahead(self);
  return collect(self, file);
}

bool documents_next(document_reader *self, document_item *item) {
  *item = (document_item){0};
  if (self->first_item == self->item_count) self->first_item = self->item_count = 0;
  while (!self->item_count && !self->out_of_memory && !self->is_cancelled) {
    if (!self->file_count && !queue_next_path(self)) return false;
    open_file *file = queued_file(self, 0);
    bool has_more = advance(self, file);
    self->out_of_memory |= file->job.out_of_memory;
    if (!has_more) close_first_file(self);
  }
  if (!self->item_count || self->is_cancelled) return false;
  *item = self->items[self->first_item++];
  return true;
}

flipmark_status documents_status(const document_reader *self) {
  return self->out_of_memory ? TEXT_FAIL_MEMORY() : FLIPMARK_OK;
}

bool documents_may_block(const document_reader *self) {
  if (self->first_item < self->item_count) return false;
  if (!self->file_count) return !self->walk.count;
  const open_file *file = queued_file(self, 0);
  if (is_settled(file)) return false;
  if (file->parser) return !has_answer_ready(file);
  const byte_stream *stream = file->in.stream;
  return file->is_pipe && !(stream && memchr(stream->next, '\n', stream->available));
}

uint64_t documents_total_bytes(const document_reader *self) {
  uint64_t total = self->given_bytes;
  bool known = true;
  file_walk walk = walk_start(self->paths, self->path_count);
  for (const found_file *file; known && (file = walk_next(&walk));) {
    if (file->problem) continue;
    known = S_ISREG(file->status.st_mode);
    total += (uint64_t)file->status.st_size;
  }
  walk_end(&walk);
  return known ? total : 0;
}

void documents_close(document_reader *self) {
  if (!self) return;
  for (size_t i = 0; i < self->child_count; i++)
    if (self->children[i]) child_give_back(self->children[i]);
  while (self->file_count) close_first_file(self);
  while (self->first_item < self->item_count) document_item_free(&self->items[self->first_item++]);
  free(self->items);
  json_free(&self->json);
  walk_end(&self->walk);
  free(self);
}
