#include "stream.h"
#include "common.h"
#include "input.h"

#include <errno.h>
#include <unistd.h>

static char nothing[STREAM_PADDING];

static size_t read_plain(byte_source *base, char *into, size_t room) {
  plain_source *self = (plain_source *)base;
  if (self->length) {
    size_t count = least(room, self->length);
    memcpy(into, self->bytes, count);
    self->bytes += count;
    self->length -= count;
    return count;
  }
  if (self->descriptor < 0) return 0;
  if (self->before_read && (base->problem = self->before_read(self->context, self->descriptor)))
    return 0;
  ssize_t count;
  while ((count = read(self->descriptor, into, room)) < 0 && errno == EINTR) continue;
  if (count < 0) base->problem = strerror(errno);
  return count < 0 ? 0 : (size_t)count;
}

plain_source plain_source_of(const char *bytes, size_t length, int descriptor) {
  return (plain_source){
      .base.read = read_plain, .bytes = bytes, .length = length, .descriptor = descriptor};
}

byte_stream stream_of(byte_source *source) {
  const char *problem = source ? source->problem : NO_MEMORY;
  return (byte_stream){.source = source,
                       .next = nothing,
                       .limit = MOST_TEXT,
                       .past_limit = PACKED_TEXT_TOO_LONG,
                       .ended = problem,
                       .problem = problem};
}

bool stream_stop(byte_stream *stream, const char *problem) {
  stream->ended = true;
  if (!stream->problem) stream->problem = problem;
  return false;
}

static bool make_room_for_block(byte_stream *stream) {
  size_t start = stream->buffer ? (size_t)(stream->next - stream->buffer) : 0;
  /* Moving only as much as was consumed keeps a long look ahead linear. */
  if (start && start >= stream->available && !stream->keeps_all) {
    stream->next = memmove(stream->buffer, stream->next, stream->available + 1);
    start = 0;
  }
  size_t size = start + stream->available + STREAM_BLOCK + STREAM_PADDING;
  if (!text_grow(&stream->buffer, &stream->capacity, size, 1)) return false;
  stream->next = stream->buffer + start;
  return true;
}

bool stream_fill(byte_stream *stream) {
  if (stream->ended) return false;
  if (stream->available > stream->limit) return stream_stop(stream, stream->past_limit);
  if (!make_room_for_block(stream)) return stream_stop(stream, NO_MEMORY);
  char *end = stream->next + stream->available;
  size_t added = stream->source->read(stream->source, end, STREAM_BLOCK);
  memset(end + added, 0, STREAM_PADDING);
  stream->available += added;
  stream->bytes_read += added;
  if (!added || stream->source->problem) stream_stop(stream, stream->source->problem);
  if (stream->payer && !reading_spend(stream->payer, added))
    stream_stop(stream, stream->payer->past_limit);
  return added > 0;
}

bool stream_want(byte_stream *stream, size_t count) {
  while (stream->available < count && stream_fill(stream)) continue;
  return stream->available >= count;
}

const char *stream_hold(byte_stream *stream) {
  while (stream_fill(stream)) continue;
  return stream->problem;
}

size_t stream_line(byte_stream *stream, size_t offset) {
  size_t searched = offset;
  do {
    const char *end = memchr(stream->next + searched, '\n', stream->available - searched);
    if (end) return (size_t)(end + 1 - stream->next) - offset;
    searched = stream->available;
  } while (stream_fill(stream));
  return stream->problem ? 0 : searched - offset;
}

size_t stream_read(byte_stream *stream, char *into, size_t room) {
  if (!stream_want(stream, 1)) return 0;
  size_t count = least(room, stream->available);
  memcpy(into, stream->next, count);
  stream_skip(stream, count);
  return count;
}

void stream_skip(byte_stream *stream, size_t count) {
  stream->next += count;
  stream->available -= count;
}

char *stream_take(byte_stream *stream) {
  if (!stream->buffer) return text_copy("", 0);
  memmove(stream->buffer, stream->next, stream->available + 1);
  char *shrunk = realloc(stream->buffer, stream->available + 1);
  char *bytes = shrunk ? shrunk : stream->buffer;
  stream->buffer = NULL;
  stream->next = nothing;
  stream->available = stream->capacity = 0;
  return bytes;
}

void stream_close(byte_stream *stream) {
  if (stream->source && stream->source->close) stream->source->close(stream->source);
  free(stream->buffer);
  *stream = stream_of(NULL);
}
