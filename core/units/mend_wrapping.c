#include "units/letters.h"
#include "units/mend.h"
#include "units/traits.h"
#include "units/unicode.h"

/* A wrapped line has from NARROWEST to WIDEST bytes, or more in up to MOST_COLUMNS characters. */
enum { NARROWEST = 28, WIDEST = 170, MOST_COLUMNS = 100, RAGGEDNESS = 12 };
_Static_assert(3 * MOST_COLUMNS <= FM_LINE_HEAD, "a wrapped line is counted whole");

static bool is_small(uint32_t code) { return fm_traits_of(code) & FM_SMALL; }

static bool is_wide(uint32_t code) {
  return fm_is_among(fm_sort_of(code), FM_EAST_ASIAN | FM_SET(FM_WIDE_STOP)) || code >> 6 == 0xC0;
}

static size_t columns_of(const fm_line *line) {
  return line->body_end - line->start - line->continuations;
}

/* The full stops of Armenian, Arabic, Devanagari, Chinese and Japanese are among them. */
static bool ends_a_sentence(uint32_t code) {
  return fm_is_one_of(code, ".!?:;{}*`|") || code == 0x589 || code == 0x61F || code == 0x6D4 ||
         code == 0x964 || code == 0x3002 || code == 0xFF01 || code == 0xFF1A || code == 0xFF1B ||
         code == 0xFF1F;
}

static bool has_few_spaces(const char *text, const fm_line *line) {
  size_t spaces = 0;
  for (size_t at = line->body; at < line->body_end; at++) spaces += text[at] == ' ';
  return spaces < 3;
}

static bool looks_like_code(const char *text, const fm_line *line, size_t margin) {
  size_t length = MIN(line->body_end - line->body, FM_LINE_HEAD);
  if (fm_indent_of(line) <= margin) return length / 20 < line->signs;
  return length / 40 < line->signs || text[line->body_end - 1] == ':' ||
         (length < NARROWEST && has_few_spaces(text, line));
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
  if (upper->fenced || next->fenced || next->is_item) return KEPT;
  uint32_t first = fm_code_at(text, next->body, next->body_end);
  uint32_t last = fm_code_before(text, upper->body_end);
  bool opens_block = fm_indent_of(next) > fm_indent_of(upper) && !upper->is_item;
  if (fm_is_one_of(first, "#|`{}") || (opens_block && last == ':')) return KEPT;
  if (used > WIDEST && columns_of(upper) > MOST_COLUMNS) return KEPT;
  if (used < NARROWEST || text[upper->body] == '#' || (!is_small(first) && ends_a_sentence(last)))
    return IF_FULL;
  bool in_block = fm_indent_of(upper) > margin && !upper->is_item;
  if (looks_like_code(text, upper, margin) || (in_block && opens_block)) return IF_FULL;
  bool goes_on = is_small(first) || ends_in_mid_phrase(text, upper) ||
                 (first >= 0x80 && !(fm_traits_of(first) & FM_CAPITAL));
  return goes_on && !(in_block && looks_like_code(text, next, margin)) ? WRAPPED : IF_OTHERS;
}

static bool is_full(const char *text, const fm_line *upper, const fm_line *next, size_t width) {
  size_t used = columns_of(upper);
  if (!width) return false;
  if (used + MAX(1, MIN(RAGGEDNESS, width / 5)) > width) return true;
  size_t room = width - used, word = 0;
  if (next->body_end - next->body < room) return false;
  if (is_wide(fm_code_at(text, next->body, next->body_end))) return room < 2;
  for (size_t at = next->body; at < next->body_end && text[at] != ' '; at++)
    word += !fm_is_continuation(text[at]);
  return word >= room;
}

/* The indent that all lines share, if most of the text is prose. */
static size_t margin_of(fm_lines *lines) {
  size_t margin = SIZE_MAX, count = 0, prose = 0, all = 0;
  for (const fm_line *line = fm_first_line(lines); line; line = fm_next_line(lines, line)) {
    if (fm_is_empty(line)) continue;
    if (!(margin = MIN(margin, fm_indent_of(line)))) return 0;
    size_t used = line->body_end - line->body;
    count++;
    all += used;
    prose += used >= NARROWEST && !looks_like_code(lines->text, line, 0) ? used : 0;
  }
  return count > 1 && 2 * prose > all ? margin : 0;
}

/* The lines to look at, from the first wrapped one on, before any is joined. */
enum { SURVEYED = 8 };

typedef struct {
  size_t margin;
  size_t width; /* Of the longest line that was surely wrapped. */
  bool quoted;
} layout;

static layout layout_of(fm_lines *lines) {
  layout found = {.margin = margin_of(lines)};
  const fm_line *next = fm_first_line(lines);
  found.quoted = next->quote_end;
  for (size_t seen = 0; seen < SURVEYED && (next = fm_next_line(lines, next));) {
    seen += found.width > 0;
    const fm_line *upper = next - 1;
    found.quoted |= next->quote_end > next->start;
    if (upper->body_end - upper->start > MAX(found.width, NARROWEST - 1) &&
        judge_break(lines->text, upper, next, found.margin) == WRAPPED)
      found.width = MAX(found.width, columns_of(upper));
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

/* A wrapped paragraph's own indent was not written either, but one space may have been. */
static flipmark_status cut_margin(const fm_line *line, bool is_wrapped, size_t margin,
                                  fm_copy *copy) {
  bool is_paragraph = is_wrapped && fm_indent_of(line) > 1 && !line->is_item;
  size_t cut = is_paragraph ? line->body : MIN(line->body, line->quote_end + margin);
  return cut > line->start ? fm_copy_replace(copy, line->start, cut, "", 0) : FLIPMARK_OK;
}

flipmark_status fm_mend_wrapping(fm_lines *lines, fm_copy *copy) {
  const char *text = lines->text;
  layout found = layout_of(lines);
  if (!found.margin && !found.width && !found.quoted) return FLIPMARK_OK;
  bool joined = false;
  const fm_line *last = fm_first_line(lines);
  for (const fm_line *next; (next = fm_next_line(lines, last)); last = next) {
    const fm_line *upper = next - 1;
    line_break kind = judge_break(text, upper, next, found.margin);
    if (kind == WRAPPED) found.width = MAX(found.width, columns_of(upper));
    if (kind == IF_OTHERS && found.width) kind = WRAPPED;
    if (!joined) TRY(cut_margin(upper, kind == WRAPPED, found.margin, copy));
    joined = kind == WRAPPED || (kind == IF_FULL && is_full(text, upper, next, found.width));
    if (joined) TRY(join(upper, next, copy));
  }
  return joined ? FLIPMARK_OK : cut_margin(last, false, found.margin, copy);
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
