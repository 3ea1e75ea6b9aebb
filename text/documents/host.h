/* What the formats take from the program that links them, so that they need no library themselves.
 * native/ answers with libraries, and python/binding/documents_host.c with Python's own.
 * A function that returns a string returns NULL, or one of the constants in faults.h. */
#pragma once

#include "json.h"
#include "stream.h"

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- In every process ---- */

/* Fills the tree. It takes NaN and Infinity, and makes a lone surrogate U+FFFD. */
const char *host_parse_json(json_tree *tree, const char *bytes, size_t length);
void host_free_json(void *state);
/* The stream as UTF-8. NULL if the encoding is unknown. */
byte_source *host_decode(byte_stream *encoded, const char *encoding);
/* Starts a program that calls documents_serve on its standard input. Returns NULL or a message. */
const char *host_start_child(int socket, pid_t *child);

/* ---- In a child alone ---- */

/* A file to seek in: a descriptor that the host does not close, or else bytes. */
typedef struct {
  int descriptor;
  const char *bytes;
  size_t length;
} whole_file;

typedef struct zip_archive {
  size_t count;
  /* The name is UTF-8, and lasts until the archive is closed. */
  const char *(*describe)(struct zip_archive *self, size_t index, uint64_t *size);
  byte_source *(*open)(struct zip_archive *self, size_t index);
  void (*close)(struct zip_archive *self);
} zip_archive;

/* Text is UTF-8. Names keep their prefixes. Attributes are name, value, name, value..., NULL. */
typedef struct {
  void (*open)(void *context, const char *name, const char *const *attributes);
  void (*close)(void *context, const char *name);
  void (*text)(void *context, const char *text, size_t length);
  void *context;
} tag_events;

/* A part that holds no others, or an attached message. A string that is absent is "". */
typedef struct {
  const char *type; /* In lower case. */
  const char *charset, *format, *delsp, *file_name, *disposition, *content_id;
  const char *body; /* Without its transfer encoding. */
  size_t length;
} mail_part;

typedef void mail_visitor(void *context, const mail_part *part);

/* One that is NULL is missing. A source is NULL if memory ran out. */
typedef struct {
  byte_source *(*open_gzip)(byte_stream *packed);
  byte_source *(*open_zstd)(byte_stream *packed);
  byte_source *(*open_parquet)(whole_file file); /* Its rows, as JSON Lines. */
  const char *(*open_zip)(whole_file file, zip_archive **archive);
  const char *(*read_xml)(byte_stream *xml, const tag_events *events);
  /* The page is UTF-8, whatever it declares. Ends that it only implies may go unreported. */
  const char *(*read_html)(const char *page, size_t length, const tag_events *events);
  const char *(*read_mail)(const char *message, size_t length, mail_visitor *visit, void *context);
  /* What to install for "gzip", "zstd", "Parquet", "zip", "XML", "HTML" or "mail". */
  const char *(*advice)(const char *missing);
} host_parsers;

/* A child's whole life: it reads the files that come over the socket, until that closes. */
void documents_serve(int socket, const host_parsers *parsers);

#ifdef __cplusplus
}
#endif
