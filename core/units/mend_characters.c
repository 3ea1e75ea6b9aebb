#include "units/invisibles.h"
#include "units/mend.h"
#include "units/traits.h"
#include "units/unicode.h"

enum { SOFT_HYPHEN = 0xAD, NO_BREAK_SPACE = 0xA0, WIDE_SPACE = 0x3000, WIDE_FULL_STOP = 0xFF0E };
enum { OPENING_QUOTE = 0x201C, CLOSING_QUOTE = 0x201D, BRAILLE_BLANK = 0x2800 };

flipmark_status fm_mend_file_format(const fm_census *census, fm_copy *copy) {
  const char *text = copy->original;
  if (copy->original_length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0)
    TRY(fm_copy_replace(copy, 0, 3, "", 0));
  for (size_t i = 1; census->windows_lines && i < copy->original_length; i++)
    if (text[i] == '\n') TRY(fm_copy_replace(copy, i - 1, i + 1, "\n", 1));
  return FLIPMARK_OK;
}

typedef struct {
  uint32_t before, code, after; /* `before` is the last character that was kept. */
  bool east_asian_line;         /* So far. */
} place;

static bool is_east_asian(uint32_t code) { return fm_is_among(fm_sort_of(code), FM_EAST_ASIAN); }
static bool is_braille(uint32_t code) { return code > BRAILLE_BLANK && code <= 0x28FF; }

static bool stands_alone(const place *at) {
  const uint32_t letters = FM_RESPELLABLE | FM_SET(FM_STYLED_LETTER) | FM_SET(FM_VARIANT);
  return !fm_is_among(fm_sort_of(at->before), letters) &&
         !fm_is_among(fm_sort_of(at->after), letters);
}

/* Whether a character of a sort that is odd in this text is honest here all the same. */
static bool belongs(const fm_census *census, const place *at, fm_sort sort) {
  const uint32_t other_scripts = FM_SET(FM_GREEK) | FM_SET(FM_ARMENIAN) | FM_SET(FM_HEBREW) |
                                 FM_SET(FM_ARABIC) | FM_SET(FM_OTHER_LETTER) | FM_EAST_ASIAN;
  bool by_east_asian = is_east_asian(at->after) ||
                       (census->writes_wide ? at->east_asian_line : is_east_asian(at->before));
  switch (sort) {
  case FM_INVISIBLE:
    return fm_glyph_uses(at->code, at->before, at->after) ||
           (!census->many_invisible && fm_script_uses(at->code, at->before, at->after));
  case FM_BLANK:
    if (at->code == BRAILLE_BLANK) return is_braille(at->before) || is_braille(at->after);
    return at->code == WIDE_SPACE && !census->odd_wide_spaces;
  case FM_STYLED_LETTER: /* As a formula has them: a set's name, a power or an index. */
    return at->code < 0x2150 && (at->code < 0x2100 ? fm_sort_of(at->before) != FM_STYLED_LETTER &&
                                                         fm_sort_of(at->after) != FM_STYLED_LETTER
                                                   : stands_alone(at));
  case FM_WIDE_STOP: return by_east_asian && at->code != WIDE_FULL_STOP;
  case FM_TYPESET:
    return by_east_asian ||
           (census->low_quotes && (at->code == OPENING_QUOTE || at->code == CLOSING_QUOTE));
  case FM_PUNCTUATION_TWIN:
    return !census->mostly_latin && fm_is_among(fm_sort_of(at->before), other_scripts);
  default: return false;
  }
}

static size_t put(char form[FM_LONGEST_PLAIN_FORM], char byte) {
  *form = byte;
  return byte != 0;
}

static size_t write_plain(const fm_census *census, const place *at, fm_sort sort,
                          char form[FM_LONGEST_PLAIN_FORM]) {
  bool ends_line = at->after == '\n' || at->after == '\r';
  switch (sort) {
  case FM_INVISIBLE: return put(form, at->code == SOFT_HYPHEN && ends_line ? '-' : '\0');
  case FM_FILLER: return put(form, census->fillers_are_blank ? ' ' : '\0');
  case FM_BLANK: return put(form, ' ');
  case FM_LINE_END: return put(form, at->code == '\r' && at->after == '\n' ? '\0' : '\n');
  default: return fm_plain_form(at->code, form);
  }
}

static bool is_disguise(uint32_t code, fm_sort sort) {
  const uint32_t by_programs = FM_SET(FM_TYPESET) | FM_SET(FM_VARIANT) | FM_SET(FM_LINE_END);
  return code != NO_BREAK_SPACE && !fm_is_among(sort, by_programs);
}

static flipmark_status make_plain(const fm_census *census, uint32_t odd, fm_copy *copy) {
  const char *text = copy->original;
  const size_t length = copy->original_length;
  const bool has_returns = census->stray_returns && fm_is_among(FM_LINE_END, odd);
  place here = {0};
  for (size_t at = 0, end; odd && at < length; at = end) {
    if (!has_returns && (end = fm_skip_ascii(text, at, length)) > at) {
      here.before = (unsigned char)text[end - 1];
      here.east_asian_line = here.east_asian_line && !memchr(text + at, '\n', end - at);
      continue;
    }
    fm_char each = fm_char_at(text, at, length);
    end = at + each.length;
    here.code = each.code;
    fm_sort sort = each.code == '\r' ? FM_LINE_END : fm_sort_of(each.code);
    if (fm_is_among(sort, odd)) {
      here.after = fm_code_at(text, end, length);
      if (!belongs(census, &here, sort)) {
        char form[FM_LONGEST_PLAIN_FORM];
        size_t form_length = write_plain(census, &here, sort, form);
        TRY(fm_copy_replace(copy, at, end, form, form_length));
        copy->disguises += is_disguise(each.code, sort);
        if (!form_length) continue;
      }
    }
    here.before = each.code;
    here.east_asian_line = fm_is_among(sort, FM_EAST_ASIAN) ||
                           (here.east_asian_line && sort != FM_LINE_END && each.code != '\n');
  }
  return FLIPMARK_OK;
}

flipmark_status fm_mend_characters(const fm_census *census, fm_copy *copy) {
  uint32_t returns = census->stray_returns ? FM_SET(FM_LINE_END) : 0;
  return make_plain(census, (census->odd_sorts & ~FM_SET(FM_TYPESET)) | returns, copy);
}

flipmark_status fm_mend_typesetting(const fm_census *census, fm_copy *copy) {
  return make_plain(census, census->odd_sorts & FM_SET(FM_TYPESET), copy);
}
