/* The lines of a text, as the menders of its layout see them. */
#pragma once

#include "simd/backend.h"

/* Most texts' lines all fit, and are then found once, however many menders go through them. */
typedef struct {
  const fm_backend *backend;
  const char *text;
  size_t length;
  char fence; /* That of the block of code which is open after the last line kept, or 0. */
  size_t count;
  fm_line kept[FM_MOST_LINES];
} fm_lines;

static inline bool fm_is_blank(char byte) { return byte == ' ' || byte == '\t'; }
static inline size_t fm_indent_of(const fm_line *line) { return line->body - line->quote_end; }
static inline bool fm_is_empty(const fm_line *line) { return line->body == line->body_end; }

void fm_lines_start(fm_lines *lines, const fm_backend *backend, const char *text, size_t length);
__attribute__((returns_nonnull)) const fm_line *fm_first_line(fm_lines *lines);
const fm_line *fm_find_more_lines(fm_lines *lines);

/* NULL after the last. Otherwise `line` may move, but it lies just before the one returned. */
static inline const fm_line *fm_next_line(fm_lines *lines, const fm_line *line) {
  return line + 1 < lines->kept + lines->count ? line + 1 : fm_find_more_lines(lines);
}
