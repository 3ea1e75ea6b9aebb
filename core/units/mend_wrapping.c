#include "units/mend.h"

#include <string.h>

/* In bytes, so wide enough for 80 columns of a two-byte alphabet. */
enum { NARROWEST = 28, WIDEST = 170, RAGGEDNESS = 12 };

typedef struct {
  size_t start, body, body_end,
      end; /* `body` is past quoting and indent; `end` is at the newline. */
  size_t quote_end;
} line;

static line read_line(const char *text, size_t start, size_t length) {
  const char *newline = memchr(text + start, '\n', length - start);
  line read = {start, start, 0, newline ? (size_t)(newline - text) : length, start};
  while (read.quote_end < read.end && text[read.quote_end] == '>') {
    read.quote_end++;
    read.quote_end += read.quote_end < read.end && text[read.quote_end] == ' ';
  }
  for (read.body = read.quote_end; read.body < read.end && text[read.body] == ' ';) read.body++;
  for (read.body_end = read.end; read.body_end > read.body && text[read.body_end - 1] == ' ';)
    read.body_end--;
  return read;
}

static bool is_one_of(char byte, const char *set) { return byte && strchr(set, byte); }
static bool is_lower(char byte) { return byte >= 'a' && byte <= 'z'; }

static bool starts_an_item(const char *text, const line *next) {
  size_t at = next->body;
  while (at < next->body_end && text[at] >= '0' && text[at] <= '9') at++;
  if (at == next->body_end) return false;
  if (at == next->body && is_one_of(text[at], "#|`\t{}")) return true;
  bool spaced = at + 1 == next->body_end || text[at + 1] == ' ';
  return spaced && is_one_of(text[at], at > next->body ? ".)" : "-*+");
}

/* A break in mid-sentence is a wrap. One at a sentence's end is, if the next word had no room in
 * `width`, which is that of the lines wrapped so far. */
static bool was_wrapped(const char *text, const line *upper, const line *next, size_t width) {
  size_t used = upper->body_end - upper->start;
  if (used < NARROWEST || used > WIDEST || upper->body == upper->body_end) return false;
  if (next->body == next->body_end || starts_an_item(text, next)) return false;
  if (is_lower(text[next->body]) || !is_one_of(text[upper->body_end - 1], ".!?:;{}*`")) return true;
  return width && used + RAGGEDNESS > width;
}

flipmark_status fm_mend_wrapping(const fm_census *census, fm_copy *copy) {
  (void)census;
  const char *text = copy->original;
  const size_t length = copy->original_length;
  size_t width = 0;
  line upper = read_line(text, 0, length);
  if (upper.quote_end) TRY(fm_copy_replace(copy, 0, upper.quote_end, "", 0));
  for (line next; upper.end < length; upper = next) {
    next = read_line(text, upper.end + 1, length);
    if (!was_wrapped(text, &upper, &next, width)) {
      if (next.quote_end > next.start)
        TRY(fm_copy_replace(copy, next.start, next.quote_end, "", 0));
      continue;
    }
    width = MAX(width, upper.body_end - upper.start);
    size_t end = upper.body_end;
    bool hyphenated = text[end - 1] == '-' && is_lower(text[end - 2]) && is_lower(text[next.body]);
    TRY(fm_copy_replace(copy, end - hyphenated, next.body, " ", !hyphenated));
  }
  return FLIPMARK_OK;
}
