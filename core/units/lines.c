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

static bool starts_an_item(const char *text, const fm_line *line) {
  size_t at = line->body;
  while (at < line->body_end && text[at] >= '0' && text[at] <= '9') at++;
  if (at == line->body_end) return false;
  unsigned char mark = (unsigned char)text[at];
  bool spaced = at + 1 == line->body_end || fm_is_blank(text[at + 1]);
  return spaced && (at > line->body ? fm_is_one_of(mark, ".)") : fm_is_one_of(mark, "-*+"));
}

/* Returns the fence that is open after the line. */
static char finish_line(const char *text, char fence, fm_line *line) {
  uint32_t at = line->start, end = line->end;
  while (!fence && at < end && text[at] == '>') at += 1 + (at + 1 < end && text[at + 1] == ' ');
  line->quote_end = at;
  for (at = MAX(at, line->body); at < end && fm_is_blank(text[at]);) at++;
  line->body = at;
  while (line->body_end > line->body && fm_is_blank(text[line->body_end - 1])) line->body_end--;
  char after = fence_after(text, line, fence);
  line->fenced = fence || after;
  line->is_item = starts_an_item(text, line);
  /* Inside a reply, the quoting of each line matters more than any fence. */
  return line->quote_end > line->start ? '\0' : after;
}

/* Most lines start and end with none of the bytes that finish_line looks for. */
static bool is_plain(const char *text, const fm_line *line) {
  enum { OPENS = 1, CLOSES = 2 };
  static const uint8_t roles[256] = {['0'] = OPENS,
                                     OPENS,
                                     OPENS,
                                     OPENS,
                                     OPENS,
                                     OPENS,
                                     OPENS,
                                     OPENS,
                                     OPENS,
                                     OPENS,
                                     ['>'] = OPENS,
                                     ['-'] = OPENS,
                                     ['*'] = OPENS,
                                     ['+'] = OPENS,
                                     ['`'] = OPENS,
                                     ['~'] = OPENS,
                                     ['"'] = OPENS,
                                     ['\''] = OPENS,
                                     [' '] = OPENS | CLOSES,
                                     ['\t'] = OPENS | CLOSES};
  return !((roles[(uint8_t)text[line->body]] & OPENS) |
           (roles[(uint8_t)text[line->end - 1]] & CLOSES));
}

static const fm_line *find_lines(fm_lines *lines, size_t first, size_t start) {
  const char *text = lines->text;
  const size_t length = lines->length;
  lines->count = first + lines->backend->scan_lines(text, start, length, FM_MOST_LINES - first,
                                                    lines->kept + first);
  char fence = lines->fence;
  for (fm_line *line = lines->kept + first, *end = lines->kept + lines->count; line < end; line++) {
    bool is_inner = line->end && line->end < length;
    if (fence || !is_inner || !is_plain(text, line)) fence = finish_line(text, fence, line);
  }
  lines->fence = fence;
  return lines->kept + first;
}

void fm_lines_start(fm_lines *lines, const fm_backend *backend, const char *text, size_t length) {
  lines->backend = backend;
  lines->text = text;
  lines->length = length;
  lines->count = 0;
}

const fm_line *fm_first_line(fm_lines *lines) {
  if (lines->count && !lines->kept->start) return lines->kept;
  lines->fence = '\0';
  return find_lines(lines, 0, 0);
}

const fm_line *fm_find_more_lines(fm_lines *lines) {
  const fm_line *last = &lines->kept[lines->count - 1];
  if (last->end == lines->length) return NULL;
  *lines->kept = *last;
  return find_lines(lines, 1, last->end + 1);
}
