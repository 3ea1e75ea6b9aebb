/* A window on bytes that come from a file, from memory or out of another stream. */
#pragma once

#include "content.h"
#include "faults.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { STREAM_BLOCK = 1 << 16, STREAM_PADDING = 64 };

/* The first member of a struct that holds the rest of its state. */
typedef struct byte_source {
  /* 0 at the end. `room` is STREAM_BLOCK. */
  size_t (*read)(struct byte_source *self, char *into, size_t room);
  void (*close)(struct byte_source *self); /* May be NULL. */
  const char *problem;                     /* Why it ended early. A constant. */
} byte_source;

/* Some bytes, and then a file's. */
typedef struct {
  byte_source base;
  const char *bytes;
  size_t length;
  int descriptor; /* Or -1. It is not closed. */
  /* If set, it is called before each read of the file, and returns NULL or a reason to stop. */
  const char *(*before_read)(void *context, int descriptor);
  void *context;
} plain_source;

plain_source plain_source_of(const char *bytes, size_t length, int descriptor);

typedef struct {
  byte_source *source;
  char *buffer;
  size_t capacity;
  char *next;       /* The unread bytes. A NUL follows them, in STREAM_PADDING readable bytes. */
  size_t available; /* How many there are. */
  uint64_t bytes_read;
  size_t limit; /* Of `available`. */
  const char *past_limit;
  struct reading *payer; /* If set, the bytes count against its limit on what is unpacked. */
  bool keeps_all;        /* While this is set, the buffer starts with the first byte. */
  bool ended;
  const char *problem; /* Why it ended early, or NULL. */
} byte_stream;

/* It owns the source, which is NULL if memory ran out. The limit starts as MOST_TEXT. */
byte_stream stream_of(byte_source *source);
/* Reads more, which may move the unread bytes. False if there are no more. */
bool stream_fill(byte_stream *stream);
/* Whether that many are available, once it has read what it can. */
bool stream_want(byte_stream *stream, size_t count);
/* Reads to the end. Returns the stream's problem. */
const char *stream_hold(byte_stream *stream);
/* The length of the line that starts `offset` bytes on, with its newline. 0 at the end. */
size_t stream_line(byte_stream *stream, size_t offset);
/* Copies out and skips up to `room` bytes. 0 at the end. */
size_t stream_read(byte_stream *stream, char *into, size_t room);
void stream_skip(byte_stream *stream, size_t count);
/* Ends it early, unless it has a problem already. Returns false. */
bool stream_stop(byte_stream *stream, const char *problem);
/* Hands over the unread bytes, for the caller to free. */
char *stream_take(byte_stream *stream);
void stream_close(byte_stream *stream);

#ifdef __cplusplus
}
#endif
