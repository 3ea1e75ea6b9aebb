/* One column of a CSV file (RFC 4180), separated by commas, semicolons, tabs or bars. */
#pragma once

#include "rows.h"
#include "stream.h"

typedef struct {
  int separator;
  size_t column, prompt_column;
  bool has_prompts;
  size_t width; /* Up to the header's last named column. */
} csv_layout;

/* Finds the header, which a title may precede, and skips it. Returns NULL, or a message to free.
 * Both functions add the lines that they consume to `lines`. */
char *csv_read_header(byte_stream *stream, const char *field, csv_layout *layout, size_t *lines);
/* Sets the row's text or error, or neither for a blank record. False at the end. */
bool csv_read_row(byte_stream *stream, const csv_layout *layout, row *out, size_t *lines);
