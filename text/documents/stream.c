#include "stream.h"
#include "allocate.h"

#include <errno.h>
#include <fcntl.h>
#include <flipmark.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* No encoding needs more bytes of UTF-8 than this for each of its own. */
enum { MOST_GROWTH = 4 };

const char TEXT_TOO_LONG[] = "one text may hold at most 1 GiB; split it";
static const char UNDECODABLE[] = "it is not valid in the encoding that --encoding names; name "
                                  "another, or if it is no text file, export its text first";

iconv_t stream_converter(const char *encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  return (intptr_t)converter == -1 ? NULL : converter;
}

size_t byte_order_mark(const char *text, size_t length) {
  return length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

static size_t stop(byte_stream *stream, const char *problem) {
  stream->ended = true;
  if (!stream->problem) stream->problem = problem;
  return 0;
}

static size_t read_block(byte_stream *stream, char *into, size_t room) {
  ssize_t count;
  while ((count = read(stream->descriptor, into, room)) < 0 && errno == EINTR) continue;
  if (count <= 0) return stop(stream, count ? strerror(errno) : NULL);
  stream->bytes_read += (size_t)count;
  return (size_t)count;
}

static size_t convert_block(byte_stream *stream, char *into) {
  char *from = stream->raw, *to = into;
  size_t left = stream->raw_count, room = MOST_GROWTH * STREAM_BLOCK;
  left += read_block(stream, from + left, STREAM_BLOCK - left);
  bool failed = iconv(stream->converter, &from, &left, &to, &room) == (size_t)-1;
  if (failed && (errno == EILSEQ || stream->ended)) stop(stream, UNDECODABLE);
  /* Some encodings hold a letter back, in case an accent follows. */
  if (stream->ended) iconv(stream->converter, NULL, NULL, &to, &room);
  memmove(stream->raw, from, left);
  stream->raw_count = left;
  return (size_t)(to - into);
}

bool stream_fill(byte_stream *stream) {
  if (stream->ended) return false;
  if (stream->available > FLIPMARK_TEXT_LIMIT) return stop(stream, TEXT_TOO_LONG);
  if (stream->next != stream->buffer) memmove(stream->buffer, stream->next, stream->available);
  size_t room = stream->converter ? MOST_GROWTH * STREAM_BLOCK : STREAM_BLOCK;
  stream->next = stream->buffer =
      make_room(stream->buffer, &stream->capacity, stream->available + room + STREAM_PADDING, 1);
  char *end = stream->next + stream->available;
  size_t added = 0;
  while (!added && !stream->ended)
    added = stream->converter ? convert_block(stream, end) : read_block(stream, end, room);
  memset(end + added, 0, STREAM_PADDING);
  stream->available += added;
  return added > 0;
}

void stream_open(byte_stream *stream, const char *path, iconv_t converter) {
  int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
  *stream = (byte_stream){.descriptor = descriptor, .converter = converter};
  if (descriptor < 0) stop(stream, strerror(errno));
  if (converter) {
    iconv(converter, NULL, NULL, NULL, NULL);
    stream->raw = must_have(malloc(STREAM_BLOCK));
  }
  while (stream->available < 3 && stream_fill(stream)) continue;
  if (stream->available) stream_skip(stream, byte_order_mark(stream->next, stream->available));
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

void stream_skip(byte_stream *stream, size_t count) {
  stream->next += count;
  stream->available -= count;
}

char *stream_take(byte_stream *stream) {
  memmove(stream->buffer, stream->next, stream->available + 1);
  char *bytes = must_have(realloc(stream->buffer, stream->available + 1));
  stream->next = stream->buffer = NULL;
  stream->available = stream->capacity = 0;
  return bytes;
}

void stream_close(byte_stream *stream) {
  if (stream->descriptor >= 0) close(stream->descriptor);
  free(stream->buffer);
  free(stream->raw);
}
