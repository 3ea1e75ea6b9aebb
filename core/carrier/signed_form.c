/* What a signature covers: every character but white space and Markdown's emphasis. Its classes
 * come from the fold table, which never changes. */
#include "layers.h"
#include "units/letters.h"
#include "units/unicode.h"

/* Normalizers sort a run of marks in quadratic time. */
enum { MOST_MARKS = 255 };

static bool is_left_out(uint32_t code) {
  if (code < 0x80) return code - '\t' < 5 || fm_is_one_of(code, " *_#`");
  return code == 0x85 || code == 0xA0 || code == 0x1680 || code - 0x2000 < 11 ||
         code - 0x2028 < 2 || code == 0x202F || code == 0x205F || code == 0x3000;
}

static fm_fold_kind kind_of(uint32_t code) { return fm_kind_of_fold(fm_fold_of(code)); }
static bool is_digit(uint32_t code) { return fm_digit_of_fold(fm_fold_of(code)); }

/* Lines are wrapped anywhere in a script with no spaces. */
static bool joins(uint32_t code) {
  return is_digit(code) || (kind_of(code) != FM_ENDS_WORD && !FM_IS_UNSPACED(code));
}

static bool gap_matters(uint32_t before, uint32_t after) {
  return (joins(before) && joins(after)) || (fm_is_one_of(before, ".,") && is_digit(after));
}

size_t flipmark_layer_signed_form(const char *text, size_t length, char *form) {
  size_t kept = 0;
  uint32_t last = 0;
  bool after_gap = false;
  for (size_t at = 0; at < length;) {
    fm_char next = fm_char_at(text, at, length);
    bool is_kept = !is_left_out(next.code);
    if (is_kept && after_gap && gap_matters(last, next.code)) form[kept++] = ' ';
    for (size_t end = at + MAX(next.length, 1); at < end; at++)
      if (is_kept) form[kept++] = text[at];
    if (is_kept) last = next.code;
    after_gap = !is_kept;
  }
  return kept;
}

void flipmark_layer_trim_unsigned(const char *text, size_t *start, size_t *end) {
  while (start && *start < *end && is_left_out(fm_code_at(text, *start, *end)))
    *start += fm_char_at(text, *start, *end).length;
  while (*end > (start ? *start : 0)) {
    size_t last = *end - 1;
    while (last && fm_is_continuation(text[last])) last--;
    fm_char found = fm_char_at(text, last, *end);
    if (last + found.length != *end || !is_left_out(found.code)) return;
    *end = last;
  }
}

/* Marks that are newer than the table end a word there. None lies among the signs or the emoji. */
static bool may_be_new_mark(uint32_t code) {
  return kind_of(code) == FM_ENDS_WORD && (code - 0x300 < 0x1D00 || code - 0x10000 < 0xF000);
}

size_t flipmark_layer_signable_from(const char *text, size_t length) {
  size_t from = 0, marks = 0;
  for (size_t at = 0, after_ascii; at < length;) {
    if ((after_ascii = fm_skip_ascii(text, at, length)) > at) marks = 0;
    if ((at = after_ascii) == length) break;
    fm_char next = fm_char_at(text, at, length);
    bool may_be_mark = kind_of(next.code) == FM_VANISHES || may_be_new_mark(next.code);
    marks = may_be_mark ? marks + 1 : 0;
    at += MAX(next.length, 1);
    if (!next.length || marks > MOST_MARKS) from = at;
  }
  return from;
}
