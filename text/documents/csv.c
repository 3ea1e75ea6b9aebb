#include "csv.h"
#include "allocate.h"
#include "content.h"
#include "json_row.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { END = -1, NO_SEPARATOR = -2, MOST_TITLE_ROWS = 20 };

/* Looks ahead without consuming, so that a header can be tried with each separator. */
typedef struct {
  byte_stream *stream;
  int separator;
  size_t offset, lines;
  const char *problem;
} cursor;

typedef struct {
  size_t start, end; /* Inside its quotes, if it has them. */
  bool quoted, last;
} cell;

static int peek(cursor *at) {
  if (at->offset == at->stream->available && !stream_fill(at->stream)) return END;
  return (unsigned char)at->stream->next[at->offset];
}

static bool accept(cursor *at, int wanted) {
  bool found = peek(at) == wanted;
  at->offset += found;
  return found;
}

static bool accept_line_end(cursor *at) {
  bool found = accept(at, '\r');
  if (accept(at, '\n')) found = true;
  at->lines += found;
  return found;
}

static void skip_spaces(cursor *at) {
  while (accept(at, ' ')) continue;
}

static void skip_to_separator(cursor *at) {
  for (int next; (next = peek(at)) != END && next != at->separator && next != '\n' && next != '\r';)
    at->offset++;
}

/* Returns where the closing quote is. */
static size_t skip_quoted(cursor *at) {
  while (peek(at) != END) {
    if (accept(at, '"')) {
      if (!accept(at, '"')) return at->offset - 1;
    } else if (!accept_line_end(at)) {
      at->offset++;
    }
  }
  at->problem = "a quote is never closed, so the rest of the file was not read; close it";
  return at->offset;
}

static cell next_cell(cursor *at) {
  cell found = {.start = at->offset};
  skip_spaces(at);
  if ((found.quoted = accept(at, '"'))) {
    found.start = at->offset;
    found.end = skip_quoted(at);
    skip_spaces(at);
  }
  size_t rest = at->offset;
  skip_to_separator(at);
  if (!found.quoted) found.end = at->offset;
  if (found.quoted && at->offset != rest)
    at->problem = "text follows a closing quote; write a quote inside a quoted cell twice";
  found.last = !accept(at, at->separator);
  if (found.last) accept_line_end(at);
  return found;
}

static cell trimmed(const cursor *at, cell whole) {
  while (whole.start < whole.end && at->stream->next[whole.start] == ' ') whole.start++;
  while (whole.start < whole.end && at->stream->next[whole.end - 1] == ' ') whole.end--;
  return whole;
}

static void consume(const cursor *at, size_t *lines) {
  stream_skip(at->stream, at->offset);
  *lines += at->lines;
}

static bool spells(const cursor *at, cell name, const char *word) {
  return name.end - name.start == strlen(word) &&
         !strncasecmp(at->stream->next + name.start, word, strlen(word));
}

/* Reads one record as a header, and returns how many of its cells name the field. */
static size_t try_header(cursor *at, const char *field, csv_layout *layout) {
  size_t matches = 0, count = 0;
  for (cell name = {0}; !name.last; count++) {
    name = trimmed(at, next_cell(at));
    if (name.end > name.start) layout->width = count + 1;
    if (spells(at, name, field)) {
      layout->column = count;
      matches++;
    } else if (spells(at, name, "prompt")) {
      layout->prompt_column = count;
      layout->has_prompts = true;
    }
  }
  layout->separator = count > 1 ? at->separator : NO_SEPARATOR;
  return at->problem ? 0 : matches;
}

char *csv_read_header(byte_stream *stream, const char *field, csv_layout *layout, size_t *lines) {
  static const char separators[] = "\t;|,";
  size_t widest_title[sizeof separators] = {0};
  for (int titles = 0; titles <= MOST_TITLE_ROWS; titles++) {
    cursor at;
    for (size_t i = 0; separators[i]; i++) {
      at = (cursor){.stream = stream, .separator = separators[i]};
      *layout = (csv_layout){0};
      size_t matches = try_header(&at, field, layout);
      /* Under a row as wide as itself, this is data that happens to spell the field. */
      if (layout->width > 1 && layout->width <= widest_title[i]) continue;
      widest_title[i] = layout->width > widest_title[i] ? layout->width : widest_title[i];
      if (matches > 1) return formatted("two columns are named '%s'; rename one", field);
      if (matches) {
        consume(&at, lines);
        return NULL;
      }
    }
    consume(&at, lines);
  }
  return formatted("no column is named '%s'; name the column of texts with --field", field);
}

/* NULL if it is not UTF-8. */
static char *text_of(const cursor *at, cell wanted, size_t *length) {
  const char *bytes = at->stream->next;
  if (!is_utf8(bytes + wanted.start, wanted.end - wanted.start)) return NULL;
  char *text = must_have(malloc(wanted.end - wanted.start + 1));
  for (size_t i = wanted.start; i < wanted.end; i += 1 + (wanted.quoted && bytes[i] == '"'))
    text[(*length)++] = bytes[i];
  text[*length] = '\0';
  return text;
}

bool csv_read_row(byte_stream *stream, const csv_layout *layout, row *out, size_t *lines) {
  cursor at = {.stream = stream, .separator = layout->separator};
  if (peek(&at) == END) return false;
  size_t count = 0, filled = 0;
  cell wanted = {0}, prompt = {0};
  for (cell each = {0}; !each.last; count++) {
    each = next_cell(&at);
    if (count == layout->column) wanted = each;
    if (count == layout->prompt_column) prompt = each;
    each = trimmed(&at, each);
    if (each.end > each.start) filled = count + 1;
  }
  if (stream->problem && at.offset == stream->available) return false;
  if (at.problem) {
    out->error = formatted("%s", at.problem);
  } else if (filled && (count < layout->width || filled > layout->width)) {
    out->error = formatted("the row has %zu cells and the header %zu; put quotes around any text "
                           "that holds a separator or a line break",
                           count, layout->width);
  } else if (filled) {
    if (layout->has_prompts) out->prompt = text_of(&at, prompt, &(size_t){0});
    if (out->prompt || !layout->has_prompts) out->text = text_of(&at, wanted, &out->length);
    if (!out->text) out->error = formatted("%s", NOT_UTF8);
  }
  consume(&at, lines);
  return true;
}
