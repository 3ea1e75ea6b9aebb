#include "units/lines.h"
#include "units/unicode.h"

static bool is_three(const char *text, char byte) {
  return text[0] == byte && text[1] == byte && text[2] == byte;
}

/* Markdown's fences, and the quotes of an indented Python docstring. */
static char fence_after(const char *text, const fm_line *line, char open) {
  const char *body = text + line->body;
  size_t length = line->body_end - line->body;
  if (length < 3) return open;
  if (open) {
    bool closes = is_three(body, open) || is_three(body + length - 3, open);
    return closes ? '\0' : open;
  }
  if (is_three(body, '`') || is_three(body, '~')) return memchr(body, ' ', length) ? '\0' : *body;
  bool quotes = (is_three(body, '"') || is_three(body, '\'')) && fm_indent_of(line);
  return quotes && (length == 3 || !is_three(body + length - 3, *body)) ? *body : '\0';
}

static inline void read_line(const char *text, size_t start, size_t length, char fence,
                             fm_line *line) {
  const char *newline = memchr(text + start, '\n', length - start);
  size_t end = newline ? (size_t)(newline - text) : length, at = start;
  while (!fence && at < end && text[at] == '>') at += 1 + (at + 1 < end && text[at + 1] == ' ');
  *line = (fm_line){start, at, .end = end};
  while (end - at >= 4 && memcmp(text + at, "    ", 4) == 0) at += 4;
  while (at < end && fm_is_blank(text[at])) at++;
  while (end > at && fm_is_blank(text[end - 1])) end--;
  line->body = at;
  line->body_end = end;
  line->fence = fence_after(text, line, fence);
  line->fenced = fence || line->fence;
}

fm_line fm_first_line(const char *text, size_t length) {
  fm_line line;
  read_line(text, 0, length, '\0', &line);
  return line;
}

bool fm_next_line(const char *text, size_t length, const fm_line *line, fm_line *next) {
  if (line->end == length) return false;
  /* Inside a reply, the quoting of each line matters more than any fence. */
  read_line(text, line->end + 1, length, line->quote_end > line->start ? '\0' : line->fence, next);
  return true;
}

bool fm_starts_an_item(const char *text, const fm_line *line) {
  size_t at = line->body;
  while (at < line->body_end && text[at] >= '0' && text[at] <= '9') at++;
  if (at == line->body_end) return false;
  unsigned char mark = (unsigned char)text[at];
  bool spaced = at + 1 == line->body_end || fm_is_blank(text[at + 1]);
  return spaced && (at > line->body ? fm_is_one_of(mark, ".)") : fm_is_one_of(mark, "-*+"));
}
