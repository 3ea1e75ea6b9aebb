/* Reads texts, one at a time and in bounded memory, from files, folders and standard input. */
#pragma once

#include <flipmark.h>

typedef enum {
  FORMAT_AUTO, /* By the file's extension, or else by whether its first line is a row of JSON. */
  FORMAT_TEXT, /* The whole file is one text. */
  FORMAT_JSON_LINES,
  FORMAT_CSV,
} row_format;

typedef struct {
  row_format format;
  const char *field;    /* The JSON member or CSV column. NULL: `ids` if there is one, or `text`. */
  const char *encoding; /* An iconv name. NULL: UTF-8. */
  bool with_prompts;    /* Read the member or column `prompt` too. */
} row_options;

/* Exactly one of `text`, `ids` and `error` is set. */
typedef struct {
  char *source; /* "PATH" or "PATH:LINE": valid UTF-8 with no control characters. */
  char *text;   /* Valid UTF-8, with a NUL after it. */
  flipmark_token *ids;
  size_t length;       /* In bytes or ids. */
  char *prompt;        /* NULL unless it was asked for and is there. */
  char *error;         /* Why this row or file cannot be used, and the way out. */
  bool named;          /* It is a whole file that the user named, and no part of a corpus. */
  uint64_t bytes_read; /* From all inputs so far, for a progress bar. */
} row;

typedef struct row_reader row_reader;

/* "-" is standard input. Folders are read in name order, without hidden files, key files and
 * flipmark's own output. The arguments must outlive the reader. On failure it prints the cause and
 * returns NULL. */
row_reader *rows_open(const char *const *paths, size_t count, const row_options *options);
/* False after the last row. The row is the caller's, to pass to row_free. */
bool rows_next(row_reader *reader, row *out);
/* Whether the next row may have to wait for another program. */
bool rows_may_block(const row_reader *reader);
/* The size of all inputs, or 0 if a pipe hides it. It walks the folders. */
uint64_t rows_total_bytes(const row_reader *reader);
void rows_close(row_reader *reader);

void row_free(row *self);
