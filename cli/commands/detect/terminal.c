#include "terminal.h"
#include "facts.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>

/* In bytes: what is shown at each end of a long stretch of text. */
enum { MARKED_EDGE = 2000, UNMARKED_EDGE = 300, LINE_WIDTH = 96 };

typedef struct {
  const char *open, *close; /* Around a span. */
  const char *on, *off;     /* Around each of its lines. */
  size_t edge;
} style;

static const style PLAIN = {"", "", "", "", UNMARKED_EDGE};
static const style BRACKETED = {"[[", "]]", "", "", MARKED_EDGE};
static const style COLORED = {"", "", "\033[30;43m", "\033[0m", MARKED_EDGE};

/* Every line of the user's text starts so, and none can pass for a verdict. */
#define MARGIN "  | "

static void print_lines(const char *text, size_t length, const style *look) {
  for (const char *end = text + length; text < end;) {
    const char *newline = memchr(text, '\n', (size_t)(end - text));
    size_t width = (size_t)((newline ? newline : end) - text);
    fputs(look->on, stdout);
    print_inert(stdout, text, width - (width && text[width - 1] == '\r' && text[width] == '\n'));
    fputs(look->off, stdout);
    if (newline) fputs("\n" MARGIN, stdout);
    text += width + 1;
  }
}

static size_t character_start(const char *text, size_t at) {
  while (at && (text[at] & 0xC0) == 0x80) at--;
  return at;
}

static void print_stretch(const char *text, size_t start, size_t end, const style *look) {
  fputs(look->open, stdout);
  if (end - start > 3 * look->edge) {
    size_t cut = character_start(text, start + look->edge);
    print_lines(text + start, cut - start, look);
    start = character_start(text, end - look->edge);
    printf("\n  ... %zu bytes left out\n" MARGIN, start - cut);
  }
  print_lines(text + start, end - start, look);
  fputs(look->close, stdout);
}

static void print_text(const flipmark_finding *found, bool color) {
  size_t shown = 0, length = found->length, count;
  while (length && strchr("\r\n", found->text[length - 1])) length--;
  stretch *marked = marked_stretches(found, &count);
  fputs("\n" MARGIN, stdout);
  for (size_t i = 0; i < count; i++) {
    size_t start = marked[i].start, end = marked[i].end > length ? length : marked[i].end;
    if (start >= end) continue;
    print_stretch(found->text, shown, start, &PLAIN);
    print_stretch(found->text, start, shown = end, color ? &COLORED : &BRACKETED);
  }
  print_stretch(found->text, shown, length, &PLAIN);
  fputs("\n\n", stdout);
  free(marked);
}

static void print_wrapped(const char *words) {
  while (*words) {
    int width = (int)strnlen(words, LINE_WIDTH + 1);
    if (width > LINE_WIDTH)
      for (width = LINE_WIDTH; width > 1 && words[width] != ' ';) width--;
    printf("  %.*s\n", width, words);
    words += width + (words[width] == ' ');
  }
}

void terminal_print(const flipmark_finding *found, const char *note, bool in_full, bool color) {
  const flipmark_result *result = found->result;
  bool bold = color && result->verdict == FLIPMARK_MARKED;
  printf("%s: %s%s%s (", found->source, bold ? "\033[1;33m" : "",
         flipmark_verdict_name(result->verdict), bold ? "\033[0m" : "");
  print_facts(stdout, found, result);
  putchar(')');
  print_places(stdout, found, result);
  print_further_keys(stdout, found);
  if (note) {
    fputs("; ", stdout);
    print_inert(stdout, note, strlen(note));
  }
  putchar('\n');
  if (!in_full) return;
  char explanation[FLIPMARK_FINDING_EXPLANATION_SIZE];
  flipmark_finding_explain(found, explanation);
  print_wrapped(explanation);
  if (result->span_count && found->text) print_text(found, color);
}
