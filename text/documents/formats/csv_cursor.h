/* Splits CSV (RFC 4180) into cells. It looks ahead and consumes nothing, so that the same bytes can
 * be tried with each separator. */
#pragma once

#include "../input.h"

enum { NO_SEPARATOR = -2 };

typedef struct {
  byte_stream *stream;
  int separator;
  size_t offset, lines;
  bool ignores_quotes;
  const char *problem;
} csv_cursor;

typedef struct {
  size_t start, end; /* Inside its quotes, if it has them. */
  bool quoted, last; /* Of its record. */
} csv_cell;

bool csv_at_end(csv_cursor *at);
csv_cell csv_next_cell(csv_cursor *at);
csv_cell csv_trimmed(const csv_cursor *at, csv_cell whole);
/* Whether the record between the two cursors is really rows of `width` cells, the first of which
 * has a quote that is only a part of its text. */
bool csv_has_stray_quote(csv_cursor start, const csv_cursor *end, size_t width);
