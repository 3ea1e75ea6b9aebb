#include "units/letters.h"
#include "units/lines.h"
#include "units/mend.h"
#include "units/traits.h"
#include "units/unicode.h"

/* A wrapped line has from NARROWEST to WIDEST bytes, or more in up to MOST_COLUMNS characters. */
enum { NARROWEST = 28, WIDEST = 170, MOST_COLUMNS = 100, RAGGEDNESS = 12 };

static bool is_small(uint32_t code) { return fm_traits_of(code) & FM_SMALL; }

static bool is_wide(uint32_t code) {
  return fm_is_among(fm_sort_of(code), FM_EAST_ASIAN | FM_SET(FM_WIDE_STOP)) || code >> 6 == 0xC0;
}

static size_t columns_of(const char *text, size_t start, size_t end) {
  size_t columns = end - start, at = start;
  for (; at + sizeof(fm_sixteen) <= end; at += sizeof(fm_sixteen))
    columns -= fm_sum_sixteen(-(fm_load_sixteen(text + at) < -64));
  for (; at < end; at++) columns -= fm_is_continuation(text[at]);
  return columns;
}

/* The full stops of Armenian, Arabic, Devanagari, Chinese and Japanese are among them. */
static bool ends_a_sentence(uint32_t code) {
  return fm_is_one_of(code, ".!?:;{}*`|") || code == 0x589 || code == 0x61F || code == 0x6D4 ||
         code == 0x964 || code == 0x3002 || code == 0xFF01 || code == 0xFF1A || code == 0xFF1B ||
         code == 0xFF1F;
}

static bool looks_like_code(const char *text, const fm_line *line, size_t margin) {
  size_t length = MIN(line->body_end - line->body, UINT8_MAX);
  char short_line[sizeof(fm_sixteen)] = {0};
  const char *body = length < sizeof short_line ? memcpy(short_line, text + line->body, length)
                                                : text + line->body;
  const fm_sixteen places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  fm_sixteen sign_counts = {0}, space_counts = {0};
  for (size_t at = 0; at < length; at += sizeof places) {
    /* The last run steps back to end with the line, and leaves out what was counted. */
    size_t from = MIN(at, MAX(length, sizeof places) - sizeof places);
    fm_sixteen run = fm_load_sixteen(body + from) & (places >= (int8_t)(at - from));
    sign_counts -=
        (run == '=') | (run == '(') | (run == '[') | (run == '{') | (run == '_') | (run == '<');
    space_counts -= run == ' ';
  }
  size_t signs = fm_sum_sixteen(sign_counts), spaces = fm_sum_sixteen(space_counts);
  if (fm_indent_of(line) <= margin) return length / 20 < signs;
  return length / 40 < signs || (spaces < 3 && length < NARROWEST) ||
         text[line->body_end - 1] == ':';
}

/* As no title does: with a comma, or a word such as "of" or "the". */
static bool ends_in_mid_phrase(const char *text, const fm_line *line) {
  const char *end = text + line->body_end;
  return end[-1] == ',' || (end[-1] >= 'a' && end[-1] <= 'z' && memchr(end - 4, ' ', 3));
}

typedef enum {
  KEPT,
  IF_FULL,   /* After a sentence or a line of code: a wrap only if the next word had no room. */
  IF_OTHERS, /* Before a capital: a wrap if the text has others, and else the end of a title. */
  WRAPPED,
} line_break;

static line_break judge_break(const char *text, const fm_line *upper, const fm_line *next,
                              size_t margin) {
  size_t used = upper->body_end - upper->start;
  if (used > 3 * MOST_COLUMNS || fm_is_empty(upper) || fm_is_empty(next)) return KEPT;
  if (upper->fenced || next->fenced || fm_starts_an_item(text, next)) return KEPT;
  uint32_t first = fm_code_at(text, next->body, next->body_end);
  uint32_t last = fm_code_before(text, upper->body_end);
  bool opens_block = fm_indent_of(next) > fm_indent_of(upper) && !fm_starts_an_item(text, upper);
  if (fm_is_one_of(first, "#|`{}") || (opens_block && last == ':')) return KEPT;
  if (used > WIDEST && columns_of(text, upper->start, upper->body_end) > MOST_COLUMNS) return KEPT;
  if (used < NARROWEST || text[upper->body] == '#' || (!is_small(first) && ends_a_sentence(last)))
    return IF_FULL;
  bool in_block = fm_indent_of(upper) > margin && !fm_starts_an_item(text, upper);
  if (looks_like_code(text, upper, margin) || (in_block && opens_block)) return IF_FULL;
  bool goes_on = is_small(first) || ends_in_mid_phrase(text, upper) ||
                 (first >= 0x80 && !(fm_traits_of(first) & FM_CAPITAL));
  return goes_on && !(in_block && looks_like_code(text, next, margin)) ? WRAPPED : IF_OTHERS;
}

static bool is_full(const char *text, const fm_line *upper, const fm_line *next, size_t width) {
  size_t used = columns_of(text, upper->start, upper->body_end), end = next->body;
  while (end < next->body_end && text[end] != ' ') end++;
  size_t word = is_wide(fm_code_at(text, next->body, end)) ? 1 : columns_of(text, next->body, end);
  return width && used + MAX(word + 1, MIN(RAGGEDNESS, width / 5)) > width;
}

/* The indent that all lines share, if most of the text is prose. */
static size_t margin_of(const char *text, size_t length) {
  size_t margin = SIZE_MAX, lines = 0, prose = 0, all = 0;
  fm_line line = fm_first_line(text, length);
  do {
    if (fm_is_empty(&line)) continue;
    if (!(margin = MIN(margin, fm_indent_of(&line)))) return 0;
    size_t used = line.body_end - line.body;
    lines++;
    all += used;
    prose += used >= NARROWEST && !looks_like_code(text, &line, 0) ? used : 0;
  } while (fm_next_line(text, length, &line, &line));
  return lines > 1 && 2 * prose > all ? margin : 0;
}

/* The lines to look at, from the first wrapped one on, before any is joined. */
enum { SURVEYED = 8 };

typedef struct {
  size_t margin;
  size_t width; /* Of the longest line that was surely wrapped. */
  bool quoted;
} layout;

static layout layout_of(const char *text, size_t length) {
  fm_line lines[2] = {fm_first_line(text, length)};
  layout found = {.margin = margin_of(text, length), .quoted = lines->quote_end};
  for (size_t i = 0, seen = 0; seen < SURVEYED && fm_next_line(text, length, &lines[i], &lines[!i]);
       i = !i) {
    seen += found.width > 0;
    const fm_line *upper = &lines[i], *next = &lines[!i];
    found.quoted |= next->quote_end > next->start;
    if (upper->body_end - upper->start > MAX(found.width, NARROWEST - 1) &&
        judge_break(text, upper, next, found.margin) == WRAPPED)
      found.width = MAX(found.width, columns_of(text, upper->start, upper->body_end));
  }
  return found;
}

static flipmark_status join(const fm_line *upper, const fm_line *next, fm_copy *copy) {
  const char *text = copy->original;
  size_t end = upper->body_end;
  uint32_t last = fm_code_before(text, end), first = fm_code_at(text, next->body, next->body_end);
  bool hyphenated = last == '-' && is_small(fm_code_before(text, end - 1)) && is_small(first);
  bool spaced = !hyphenated && !(is_wide(last) && is_wide(first));
  return fm_copy_replace(copy, end - hyphenated, next->body, " ", spaced);
}

flipmark_status fm_mend_wrapping(const fm_census *census, fm_copy *copy) {
  (void)census;
  const char *text = copy->original;
  const size_t length = copy->original_length;
  layout found = layout_of(text, length);
  bool goes_on = found.margin || found.width || found.quoted, joined = false;
  for (fm_line upper = fm_first_line(text, length), next = upper; goes_on; upper = next) {
    goes_on = fm_next_line(text, length, &upper, &next);
    line_break kind = goes_on ? judge_break(text, &upper, &next, found.margin) : KEPT;
    if (kind == WRAPPED && upper.body_end - upper.start > found.width)
      found.width = MAX(found.width, columns_of(text, upper.start, upper.body_end));
    if (kind == IF_OTHERS && found.width) kind = WRAPPED;
    bool joins = kind == WRAPPED || (kind == IF_FULL && is_full(text, &upper, &next, found.width));
    /* A wrapped paragraph's own indent was not written either, but one space may have been. */
    bool is_paragraph =
        kind == WRAPPED && fm_indent_of(&upper) > 1 && !fm_starts_an_item(text, &upper);
    size_t cut = is_paragraph ? upper.body : MIN(upper.body, upper.quote_end + found.margin);
    if (!joined && cut > upper.start) TRY(fm_copy_replace(copy, upper.start, cut, "", 0));
    if (joins) TRY(join(&upper, &next, copy));
    joined = joins;
  }
  return FLIPMARK_OK;
}

static bool is_in_word(uint32_t code) { return fm_kind_of_fold(fm_fold_of(code)) != FM_ENDS_WORD; }

/* Where the hyphen starts, if a letter and a hyphen come last before `end`, or else 0. */
static size_t hyphen_before(const char *text, size_t end) {
  while (end && (fm_is_blank(text[end - 1]) || text[end - 1] == '\r')) end--;
  uint32_t last = fm_code_before(text, end);
  size_t bytes = last == '-' ? 1 : last == 0xAD ? 2 : last == 0x2010 ? 3 : 0;
  return bytes && is_in_word(fm_code_before(text, end - bytes)) ? end - bytes : 0;
}

flipmark_status fm_mend_hyphenation(const fm_census *census, fm_copy *copy) {
  (void)census;
  const char *text = copy->original, *newline;
  const size_t length = copy->original_length;
  for (size_t at = 0; (newline = memchr(text + at, '\n', length - at));) {
    at = (size_t)(newline - text) + 1;
    size_t hyphen = hyphen_before(text, at - 1);
    while (hyphen && at < length && (fm_is_blank(text[at]) || text[at] == '>')) at++;
    if (hyphen && is_in_word(fm_code_at(text, at, length)))
      TRY(fm_copy_replace(copy, hyphen, at, "", 0));
  }
  return FLIPMARK_OK;
}
