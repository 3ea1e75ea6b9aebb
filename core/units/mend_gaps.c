#include "units/mend.h"
#include "units/unicode.h"

/* Fewer padded gaps than the first are left alone. The second is more than a typist leaves. */
enum { SEVERAL = 4, MANY = 16 };
enum { MARKDOWN_BREAK = 2, USUAL_INDENT = 4 };

typedef struct {
  size_t start, end;
} gap;

/* The first run of blanks in the line's body from `at` on. If there is none, it is empty. */
static gap next_gap(const char *text, const fm_line *line, size_t at) {
  while (at < line->body_end && !fm_is_blank(text[at])) at++;
  gap found = {at, at};
  while (found.end < line->body_end && fm_is_blank(text[found.end])) found.end++;
  return found;
}

/* Whether a tab, or two blanks, start in these sixteen bytes. It reads one more. A line is too
 * short for a back end's call to pay, and every CPU has vectors of this size. */
static bool starts_a_wide_gap(const char *text) {
  int8_t __attribute__((vector_size(16))) here, next;
  memcpy(&here, text, sizeof here);
  memcpy(&next, text + 1, sizeof next);
  here = ((here == ' ') & ((next == ' ') | (next == '\t'))) | (here == '\t');
  uint64_t halves[2];
  memcpy(halves, &here, sizeof halves);
  return halves[0] | halves[1];
}

/* The same as next_gap, but it may pass over single spaces. */
static inline gap next_notable_gap(const char *text, const fm_line *line, size_t at) {
  const size_t end = line->body_end, step = 16;
  if (line->wide_gap >= end) return (gap){end, end};
  if (at < line->wide_gap) at = line->wide_gap - 1;
  while (at + step < end && !starts_a_wide_gap(text + at)) at += step;
  if (at + step >= end && end - line->body > step && !starts_a_wide_gap(text + end - step - 1))
    return (gap){end, end};
  while (at + 1 < end && text[at] != '\t' && !(text[at] == ' ' && fm_is_blank(text[at + 1]))) at++;
  return next_gap(text, line, at);
}

static size_t width_of(gap each) { return each.end - each.start; }
static bool is_wide(const char *text, gap each) {
  return width_of(each) > 1 || text[each.start] == '\t';
}

/* Writers line up comments, values and the cells of tables, and pad a list's marker. */
static bool is_padding(const char *text, const fm_line *line, gap each) {
  if (!is_wide(text, each) || fm_is_one_of((unsigned char)text[each.end], "|#/=:-\\<>"))
    return false;
  if (text[line->body] == '|' && text[each.start - 1] == '|') return false;
  return each.start - line->body > 3 || !line->is_item;
}

static size_t greatest_divisor(size_t a, size_t b) {
  while (b) {
    size_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

typedef struct {
  size_t padded, in_sentences, padded_ends; /* Outside blocks of code. */
  size_t unit, indent_unit;                 /* What all gaps, and all indents, are multiples of. */
  bool has_spaces;
  bool python_indents; /* The first block under a colon is indented as it was written. */
} survey;

static bool is_multiplied(const survey *found) {
  return found->unit > 1 || (found->unit && !found->has_spaces);
}

/* The first single space settles it, and the indents then do not matter. */
static void seek_unit(fm_lines *lines, survey *found) {
  const char *text = lines->text;
  bool under_colon = false;
  for (const fm_line *line = fm_first_line(lines); line; line = fm_next_line(lines, line)) {
    if (fm_is_empty(line)) continue;
    found->indent_unit = greatest_divisor(found->indent_unit, fm_indent_of(line));
    found->python_indents |= under_colon && fm_indent_of(line) == USUAL_INDENT && !line->is_item;
    under_colon = !fm_indent_of(line) && text[line->body_end - 1] == ':';
    for (gap each = {.end = line->body}; width_of(each = next_gap(text, line, each.end));) {
      found->unit = greatest_divisor(found->unit, width_of(each));
      found->has_spaces |= text[each.start] == ' ';
      if (!is_multiplied(found)) return;
    }
  }
}

static void count_padding(fm_lines *lines, survey *found) {
  const char *text = lines->text;
  for (const fm_line *line = fm_first_line(lines); line; line = fm_next_line(lines, line)) {
    if (line->wide_gap == line->end || line->fenced || fm_is_empty(line)) continue;
    found->padded_ends += line->end - line->body_end > MARKDOWN_BREAK;
    for (gap each = {.end = line->body};
         found->in_sentences < MANY && width_of(each = next_notable_gap(text, line, each.end));) {
      if (!is_padding(text, line, each)) continue;
      found->padded++;
      found->in_sentences += !fm_is_one_of((unsigned char)text[each.start - 1], ".!?:\")");
    }
  }
}

static flipmark_status set_spaces(fm_copy *copy, gap each, size_t count) {
  static const char spaces[] = "                ";
  bool has_tab = memchr(copy->original + each.start, '\t', width_of(each));
  if (count == width_of(each) && !has_tab) return FLIPMARK_OK;
  for (; count >= sizeof spaces; count -= sizeof spaces - 1, each.start += sizeof spaces - 1)
    TRY(fm_copy_replace(copy, each.start, each.start + sizeof spaces - 1, spaces,
                        sizeof spaces - 1));
  return fm_copy_replace(copy, each.start, each.end, spaces, count);
}

/* Every space became several, or a tab. That can be undone exactly, in code and tables too. */
static flipmark_status divide_gaps(const survey *found, const fm_line *line, fm_copy *copy) {
  size_t unit = found->unit;
  bool as_written = found->indent_unit % unit || (unit > 1 && found->python_indents);
  if (!as_written)
    TRY(set_spaces(copy, (gap){line->quote_end, line->body}, fm_indent_of(line) / unit));
  for (gap each = {.end = line->body}; width_of(each = next_gap(copy->original, line, each.end));)
    TRY(set_spaces(copy, each, width_of(each) / unit));
  gap last = {line->body_end, line->end};
  return set_spaces(copy, last, width_of(last) / unit);
}

static flipmark_status close_gaps(const survey *found, const fm_line *line, fm_copy *copy) {
  const char *text = copy->original;
  bool padded = false;
  for (gap each = {.end = line->body};
       !padded && width_of(each = next_notable_gap(text, line, each.end));)
    padded = is_padding(text, line, each);
  for (gap each = {.end = line->body};
       padded && width_of(each = next_notable_gap(text, line, each.end));)
    TRY(set_spaces(copy, each, 1));
  if (found->padded_ends < SEVERAL) return FLIPMARK_OK;
  return set_spaces(copy, (gap){fm_is_empty(line) ? line->quote_end : line->body_end, line->end},
                    0);
}

flipmark_status fm_mend_gaps(fm_lines *lines, fm_copy *copy) {
  survey found = {0};
  seek_unit(lines, &found);
  count_padding(lines, &found);
  bool multiplied = is_multiplied(&found);
  if (!multiplied && found.padded < SEVERAL && found.padded_ends < SEVERAL) return FLIPMARK_OK;
  for (const fm_line *line = fm_first_line(lines); line; line = fm_next_line(lines, line))
    TRY(multiplied ? divide_gaps(&found, line, copy) : close_gaps(&found, line, copy));
  copy->disguises = found.in_sentences >= MANY ? copy->edits : 0;
  return FLIPMARK_OK;
}
