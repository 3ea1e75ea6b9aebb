/* The lines of a text, as the menders of its layout see them. */
#pragma once

#include "base.h"

typedef struct {
  size_t start, quote_end; /* A reply's quoting lies between these. */
  size_t body, body_end;   /* Without the blanks at either end. */
  size_t end;              /* At the newline. */
  char fence;              /* That of the block of code which is open after this line, or 0. */
  bool fenced;             /* It is in such a block, or one of its fences. */
} fm_line;

/* A line is too short for a back end's call to pay, and every CPU has vectors of this size. */
typedef int8_t fm_sixteen __attribute__((vector_size(16)));

static inline fm_sixteen fm_load_sixteen(const void *from) {
  fm_sixteen bytes;
  memcpy(&bytes, from, sizeof bytes);
  return bytes;
}

/* The sum must be under 256. */
static inline uint8_t fm_sum_sixteen(fm_sixteen bytes) {
  uint64_t halves[2];
  memcpy(halves, &bytes, sizeof halves);
  return (uint8_t)((halves[0] + halves[1]) * (UINT64_MAX / 255) >> 56);
}

static inline bool fm_is_blank(char byte) { return byte == ' ' || byte == '\t'; }
static inline size_t fm_indent_of(const fm_line *line) { return line->body - line->quote_end; }
static inline bool fm_is_empty(const fm_line *line) { return line->body == line->body_end; }

fm_line fm_first_line(const char *text, size_t length);
/* Returns false if the line is the last. `next` may be the line itself. */
bool fm_next_line(const char *text, size_t length, const fm_line *line, fm_line *next);
/* Whether it starts with a list's marker. */
bool fm_starts_an_item(const char *text, const fm_line *line);
