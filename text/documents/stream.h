/* A window on one file's bytes, converted to UTF-8 if an encoding was named. */
#pragma once

#include <iconv.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STREAM_BLOCK = 1 << 16, STREAM_PADDING = 64 };

typedef struct {
  int descriptor;
  iconv_t converter; /* NULL for UTF-8. */
  char *buffer;
  size_t capacity;
  char *next;       /* The unread bytes. A NUL follows them, in STREAM_PADDING readable bytes. */
  size_t available; /* How many there are. */
  uint64_t bytes_read;
  bool ended;
  const char *problem; /* Why it ended early, or NULL. */
  char *raw;           /* Bytes that wait to be converted. */
  size_t raw_count;
} byte_stream;

/* NULL if iconv does not know the encoding. */
iconv_t stream_converter(const char *encoding);
/* Reads the first bytes, and drops a byte-order mark. A failure sets `problem`. */
void stream_open(byte_stream *stream, const char *path, iconv_t converter);
/* Reads more, which may move the unread bytes. False if there are no more. */
bool stream_fill(byte_stream *stream);
/* The length of the line that starts `offset` bytes on, with its newline. 0 at the end. */
size_t stream_line(byte_stream *stream, size_t offset);
void stream_skip(byte_stream *stream, size_t count);
/* Hands over the unread bytes, for the caller to free. */
char *stream_take(byte_stream *stream);
void stream_close(byte_stream *stream);

extern const char TEXT_TOO_LONG[];
/* 3 if the text starts with a byte-order mark, or else 0. */
size_t byte_order_mark(const char *text, size_t length);
