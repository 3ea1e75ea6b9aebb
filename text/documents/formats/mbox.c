/* A mailbox: messages, each after a line that starts with "From ". */
#include "../input.h"
#include "mail.h"

/* "From " may also start a body's line, but then no header follows it. */
static bool starts_message(byte_stream *stream, size_t line_length) {
  return starts_with(stream->next, "From ") && stream_line(stream, line_length) &&
         mail_field_name(stream->next + line_length);
}

static bid bid_mbox(input *in) {
  byte_stream *stream = in->stream;
  if (!starts_with(stream->next, "From ")) return NO_BID;
  size_t length = stream_line(stream, 0);
  bool has_time = memchr(stream->next, ':', length) || has_extension(in->name, "mbox eml");
  return has_time && starts_message(stream, length) ? BID_CONTENT : NO_BID;
}

typedef struct {
  byte_source base;
  byte_stream *mailbox;
  size_t line_left;
} message_source;

static size_t read_message(byte_source *base, char *into, size_t room) {
  message_source *self = (message_source *)base;
  byte_stream *stream = self->mailbox;
  size_t count = 0;
  while (count < room) {
    if (!self->line_left) {
      size_t length = stream_line(stream, 0);
      if (!length) base->problem = stream->problem;
      if (!length || starts_message(stream, length)) break;
      size_t quotes = strspn(stream->next, ">"),
             escape = quotes && starts_with(stream->next + quotes, "From ");
      stream_skip(stream, escape);
      self->line_left = length - escape;
    }
    size_t step = stream_read(stream, into + count, least(room - count, self->line_left));
    self->line_left -= step;
    count += step;
  }
  return count;
}

static bool read_mbox_message(input *in) {
  size_t length = stream_line(in->stream, 0);
  if (!length) return deliver_fault(in, in->stream->problem);
  if (starts_with(in->stream->next, "From ")) stream_skip(in->stream, length);
  message_source source = {{.read = read_message}, in->stream, 0};
  read_inner(in, place_of_line(++in->lines).text,
             (input){.name = "", .format_name = "eml", .is_listed = true}, &source.base);
  for (char unread[4096]; !in->job->stopped && read_message(&source.base, unread, sizeof unread);)
    continue;
  return !source.base.problem;
}

const format mbox_format = {.name = "mbox", .bid = bid_mbox, .read = read_mbox_message};
