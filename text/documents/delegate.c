/* Hands files to children, and takes their items back in order. */
#include "programs.h"
#include "reader.h"

#include <poll.h>
#include <sys/socket.h>

static const char TOO_SLOW[] = "too slow";

static bool is_readable(int descriptor, int milliseconds) {
  return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, milliseconds) > 0;
}

bool wait_briefly(document_reader *reader, int descriptor) {
  if (is_readable(descriptor, 100)) return true;
  if (reader->options.is_cancelled && reader->options.is_cancelled(reader->options.context))
    reader->is_cancelled = true;
  return false;
}

/* Twice the time of one document, so that a child can itself give up on a member, and go on. */
static const char *wait_for_child(void *context, int socket) {
  document_reader *reader = context;
  const open_file *file = queued_file(reader, 0);
  for (bool is_ready = false; !is_ready;) {
    double before = seconds_now();
    is_ready = wait_briefly(reader, socket);
    double passed = seconds_now() - before;
    /* A longer gap is a job that was suspended, and a dry pipe is its writer's delay. */
    if (passed < 1 && (!file->is_pipe || is_readable(file->descriptor, 0)))
      reader->waited += passed;
    if (reader->is_cancelled) return CANCELLED;
    if (reader->waited > 2.0 * reader->seconds) return TOO_SLOW;
  }
  return NULL;
}

void delegate(document_reader *reader, open_file *file) {
  child **chosen = reader->children;
  for (child **each = chosen; each < reader->children + reader->child_count; each++) {
    if (!*chosen || !(*chosen)->unfinished) break;
    if (!*each || (*each)->unfinished < (*chosen)->unfinished) chosen = each;
  }
  if (!*chosen && !(*chosen = child_borrow(&file->problem))) return;
  (*chosen)->source.before_read = wait_for_child;
  (*chosen)->source.context = reader;
  (*chosen)->unfinished++;
  file->parser = chosen;
  /* A child that has died is found out when its answer is due. */
  if (!wire_send_task((*chosen)->socket, &file->work)) shutdown((*chosen)->socket, SHUT_WR);
}

/* The files that waited behind the bad one go to another child. All must be sent again, since each
 * child answers in the order in which it was asked. */
static void replace_children(document_reader *reader) {
  for (size_t i = 0; i < reader->child_count; i++) {
    if (reader->children[i]) child_end(reader->children[i]);
    reader->children[i] = NULL;
  }
  for (size_t i = 1; i < reader->file_count && !reader->is_cancelled; i++) {
    open_file *file = queued_file(reader, i);
    if (file->parser) delegate(reader, file);
  }
}

bool collect(document_reader *reader, open_file *file) {
  child *parser = *file->parser;
  document_item item;
  /* An upload has one allowance of time, and a corpus one for each text. */
  if (!reader->options.is_upload) reader->waited = 0;
  wire_result result = wire_read_item(&parser->answers, &item);
  if (result == WIRE_ITEM) {
    file->has_answered = true;
    file->job.take(reader, &item);
    return true;
  }
  if (result == WIRE_END) {
    parser->unfinished--;
    return false;
  }
  const char *lost = file->has_answered ? "the rest of it" : "it";
  if (parser->answers.problem == TOO_SLOW)
    deliver_error(&file->in, "",
                  "%s was not read within %u seconds; split it, or raise FLIPMARK_PARSER_SECONDS",
                  lost, 2 * reader->seconds);
  else
    deliver_error(
        &file->in, "",
        "%s was not read, because its parser crashed or ran out of memory; save it again, "
        "or export its text",
        lost);
  replace_children(reader);
  return false;
}

bool has_answer_ready(const open_file *file) {
  const child *parser = *file->parser;
  return parser->answers.available || is_readable(parser->socket, 0);
}
