/* What a format is, what it is given, and how it hands over what it finds. */
#pragma once

#include "buffer.h"
#include "documents.h"
#include "host.h"
#include "walk.h"

#include <stdlib.h>
#include <string.h>

/* The work on one of the user's files, and all that is inside it. */
typedef struct reading {
  const document_options *options;
  const host_parsers *parsers; /* NULL outside a child. */
  json_tree *json;
  void (*take)(void *taker, document_item *item); /* The item becomes the taker's. */
  void (*flush)(void *taker);                     /* If set, it is called before each member. */
  void *taker;
  unsigned seconds; /* That another program may take over one document. */

  const struct input *outermost;
  uint64_t unpacked, members, delivered;
  const char *past_limit;
  bool stopped, out_of_memory;
} reading;

typedef struct format format;

/* A file, or something inside one. It must not move once it is started. */
typedef struct input {
  reading *job;
  const char *source;      /* Printable. */
  const char *name;        /* For its extension. "" if it has none, as a pipe has not. */
  const char *format_name; /* NULL: by its content. */
  const char *encoding;    /* What its container declares, or NULL. */
  uint64_t size;           /* 0 if it is not known. */
  int descriptor;          /* Of a file that may be read from its start again, or else -1. */
  unsigned depth;
  bool is_listed; /* A folder or an archive holds it: the user did not name it. */

  byte_stream raw, decoded, *stream;
  bool is_decoded; /* The stream is known to be UTF-8, whatever it may declare. */
  const format *format;
  void *state; /* The format's, which is freed with `free`. */
  size_t lines;
  uint64_t delivered_before;
} input;

typedef enum { NO_BID, BID_ANYTHING, BID_GUESS, BID_NAME, BID_CONTENT, BID_MAGIC } bid;

typedef struct package package;

struct format {
  const char *name; /* For --format, or NULL. */
  /* It sees the name, and the first HEAD_BYTES or more. It may look further, but skips nothing. */
  bid (*bid)(input *in);
  /* True if there is more to read. A format that runs in the caller's process reads one row. */
  bool (*read)(input *in);
  bool in_caller;       /* It needs no child. */
  bool reads_text;      /* It is given the bytes after --encoding has been applied. */
  bool outranks_option; /* It bids despite --format, though "text" unpacks nothing. */
  /* A format that is a zip has these two, in place of `bid` and `read`. */
  bool (*claims)(package *zip);
  const char *(*read_package)(package *zip); /* Returns NULL or a fault. */
};

enum { HEAD_BYTES = 8192 };

/* NULL follows the last. Of equal bids, the first wins. */
extern const format *const FORMATS[];
const format *format_named(const char *name);

/* ---- input.c ---- */

/* Chooses the format, and owns the source. Until the first step, `raw` keeps all that it read. */
void input_start(input *in, byte_source *source);
/* False after the last. */
bool input_step(input *in);
void input_end(input *in);
/* Reads all of something inside `outer`. The caller sets what it knows of `inner` from `name` to
 * `size`, and `is_listed`. `place` is added to the source. */
void read_inner(input *outer, const char *place, input inner, byte_source *source);
/* Reads a file in an archive, or skips it if it is hidden. */
void read_member(input *archive, const char *name, uint64_t size, byte_source *source);

bool has_magic(const input *in, const char *magic, size_t length);
/* Reads to the end, under the limit for a whole file and not for a text. Returns NULL or a fault.
 */
const char *input_hold(input *in);
const char *input_whole_file(input *in, whole_file *file);
/* Adds the bytes as UTF-8. `label` is a name as mail and pages give it. Returns NULL or a fault. */
const char *decode_bytes(const char *bytes, size_t length, const char *label, byte_buffer *out);

/* ---- deliver.c ---- */

/* Counts unpacked bytes. False once they are past the limit. */
bool reading_spend(reading *job, uint64_t bytes);
/* The same question, of bytes that are only announced. */
bool reading_can_afford(reading *job, uint64_t bytes);
bool reading_count_member(reading *job);

/* Each adds `place` to the input's source. This one takes over what the item points to. */
void deliver(input *in, const char *place, document_item item);
/* `prompt` may be NULL. */
void deliver_text(input *in, const char *place, const char *text, size_t length, const char *prompt,
                  size_t prompt_length);
/* A text that is all of its input. It is refused if it holds a key. */
void deliver_whole(input *in, const char *place, document_item item);
/* These return false, with which `read` may end. */
__attribute__((format(printf, 3, 4))) bool deliver_error(input *in, const char *place,
                                                         const char *form, ...);
__attribute__((format(printf, 3, 4))) bool deliver_skip(input *in, const char *place,
                                                        const char *form, ...);
/* The error for a whole input, unless the fault is NULL. */
bool deliver_fault(input *in, const char *fault);
/* `parser` is one of the names that the host's `advice` takes. */
bool deliver_missing(input *in, const char *parser);
/* After the last row: the error, if the stream ended early. */
bool deliver_unread_rows(input *in);

typedef struct {
  char text[24];
} line_place;

line_place place_of_line(size_t line);
