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

static fm_line read_line(const char *text, size_t start, size_t length, char fence) {
  const char *newline = memchr(text + start, '\n', length - start);
  fm_line line = {start, start, .end = newline ? (size_t)(newline - text) : length};
  while (!fence && line.quote_end < line.end && text[line.quote_end] == '>') {
    line.quote_end++;
    line.quote_end += line.quote_end < line.end && text[line.quote_end] == ' ';
  }
  for (line.body = line.quote_end; line.body < line.end && fm_is_blank(text[line.body]);)
    line.body++;
  for (line.body_end = line.end; line.body_end > line.body && fm_is_blank(text[line.body_end - 1]);)
    line.body_end--;
  line.fence = fence_after(text, &line, fence);
  line.fenced = fence || line.fence;
  return line;
}

fm_line fm_first_line(const char *text, size_t length) { return read_line(text, 0, length, '\0'); }

bool fm_next_line(const char *text, size_t length, fm_line *line) {
  if (line->end == length) return false;
  /* Inside a reply, the quoting of each line matters more than any fence. */
  char fence = line->quote_end > line->start ? '\0' : line->fence;
  *line = read_line(text, line->end + 1, length, fence);
  return true;
}

bool fm_starts_an_item(const char *text, const fm_line *line) {
  size_t at = line->body;
  while (at < line->body_end && text[at] >= '0' && text[at] <= '9') at++;
  if (at == line->body_end) return false;
  bool spaced = at + 1 == line->body_end || fm_is_blank(text[at + 1]);
  return spaced && fm_is_one_of((unsigned char)text[at], at > line->body ? ".)" : "-*+");
}
