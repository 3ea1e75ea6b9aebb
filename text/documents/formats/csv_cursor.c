#include "csv_cursor.h"

enum { END = -1, COMPARED_CELLS = 32 };

static int peek(csv_cursor *at) {
  if (at->offset == at->stream->available && !stream_fill(at->stream)) return END;
  return (unsigned char)at->stream->next[at->offset];
}

bool csv_at_end(csv_cursor *at) { return peek(at) == END; }

static bool accept(csv_cursor *at, int wanted) {
  bool found = peek(at) == wanted;
  at->offset += found;
  return found;
}

static bool accept_line_end(csv_cursor *at) {
  bool found = accept(at, '\r');
  if (accept(at, '\n')) found = true;
  at->lines += found;
  return found;
}

static void skip_spaces(csv_cursor *at) {
  while (accept(at, ' ')) continue;
}

/* Stops at a line's end, or at `other`. */
static void skip_to(csv_cursor *at, int other) {
  const char stops[] = {'\n', '\r', (char)(other > 0 ? other : 0), '\0'};
  for (int next; (next = peek(at)) != END && next != other && next != '\n' && next != '\r';)
    at->offset += next ? strcspn(at->stream->next + at->offset, stops) : 1;
}

/* Returns where the closing quote is. */
static size_t skip_quoted(csv_cursor *at) {
  for (skip_to(at, '"'); peek(at) != END; skip_to(at, '"'))
    if (!accept_line_end(at) && accept(at, '"') && !accept(at, '"')) return at->offset - 1;
  at->problem = "a quote is never closed, so the rest of the file was not read; close it";
  return at->offset;
}

csv_cell csv_next_cell(csv_cursor *at) {
  csv_cell found = {.start = at->offset};
  skip_spaces(at);
  if ((found.quoted = !at->ignores_quotes && accept(at, '"'))) {
    found.start = at->offset;
    found.end = skip_quoted(at);
    skip_spaces(at);
  }
  size_t rest = at->offset;
  skip_to(at, at->separator);
  if (!found.quoted) found.end = at->offset;
  if (found.quoted && at->offset != rest)
    at->problem = "text follows a closing quote; write a quote inside a quoted cell twice";
  found.last = !accept(at, at->separator);
  if (found.last) accept_line_end(at);
  return found;
}

csv_cell csv_trimmed(const csv_cursor *at, csv_cell whole) {
  while (whole.start < whole.end && at->stream->next[whole.start] == ' ') whole.start++;
  while (whole.start < whole.end && at->stream->next[whole.end - 1] == ' ') whole.end--;
  return whole;
}

typedef struct {
  size_t width;
  /* One bit a cell. */
  uint32_t empty, numeric, spaced, indented, quoted;
} line_shape;

static line_shape read_shape(csv_cursor *at) {
  line_shape shape = {0};
  for (csv_cell each = {0}; !each.last; shape.width++) {
    each = csv_next_cell(at);
    if (shape.width >= COMPARED_CELLS) continue;
    const char *text = at->stream->next + each.start;
    size_t length = each.end - each.start;
    uint32_t bit = 1U << shape.width;
    if (!length)
      shape.empty |= bit;
    else if (*text >= '0' && *text <= '9')
      shape.numeric |= bit;
    else if (*text == ' ')
      shape.indented |= bit;
    else if (*text == '"')
      shape.quoted |= bit;
    if (memchr(text, ' ', length)) shape.spaced |= bit;
  }
  return shape;
}

/* Prose has commas, and code starts lines with tabs. Neither is to pass for a row. */
static bool is_like_row(line_shape first, line_shape next, int separator) {
  if (next.width != first.width || (next.empty & 1) != (first.empty & 1)) return false;
  if (separator == '\t') return true;
  uint32_t differences =
      (first.empty ^ next.empty) | (first.numeric ^ next.numeric) | (first.spaced ^ next.spaced);
  return !(differences & ~first.quoted) && next.indented == first.indented;
}

bool csv_has_stray_quote(csv_cursor start, const csv_cursor *end, size_t width) {
  if (width < 2 ||
      (end->lines - start.lines < 2 && !end->problem && end->offset < end->stream->available))
    return false;
  start.ignores_quotes = true;
  line_shape first = read_shape(&start);
  if (first.width != width) return false;
  /* Programs that write tabs mostly quote nothing. */
  if (end->problem && start.separator == '\t') return true;
  size_t alike = 0, unlike = 0;
  while (start.offset < end->offset) {
    line_shape next = read_shape(&start);
    if (is_like_row(first, next, start.separator))
      alike++;
    else
      unlike += next.width > 1 || !next.empty;
  }
  return alike > 4 * unlike;
}
