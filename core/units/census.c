#include "units/census.h"
#include "units/compose.h"
#include "units/traits.h"
#include "units/unicode.h"

/* What happens fewer times than this is taken for chance. */
enum { SEVERAL = 4 };
enum { WIDE_SPACE = 0x3000, LOW_QUOTE = 0x201E };

typedef struct {
  size_t letters, spaces, line_feeds, returns, wide_gaps;
  bool all_ascii;
} ascii_counts;

/* Byte counters, in runs too short to overflow them, let the compiler use whole vectors. */
static ascii_counts count_ascii(const unsigned char *text, size_t length) {
  ascii_counts counts = {0};
  unsigned char all = 0;
  for (size_t first = 0; first < length; first += 240) {
    unsigned char letters = 0, spaces = 0, line_feeds = 0, returns = 0;
    for (size_t i = first; i < MIN(first + 240, length); i++) {
      letters += (unsigned char)((text[i] | 32) - 'a') < 26;
      spaces += text[i] == ' ';
      line_feeds += text[i] == '\n';
      returns += text[i] == '\r';
      all |= text[i];
    }
    counts.letters += letters;
    counts.spaces += spaces;
    counts.line_feeds += line_feeds;
    counts.returns += returns;
  }
  for (size_t first = 2; first < length; first += 240) {
    unsigned char gaps = 0;
    for (size_t i = first; i < MIN(first + 240, length); i++)
      gaps +=
          (text[i - 2] > ' ') &
          ((text[i - 1] == '\t') | ((text[i - 1] == ' ') & ((text[i] == ' ') | (text[i] == '\t'))));
    counts.wide_gaps += gaps;
  }
  counts.all_ascii = all < 0x80;
  return counts;
}

static bool has_windows_lines(const char *text, size_t length, const ascii_counts *ascii) {
  size_t pairs = 0;
  for (size_t i = 1; ascii->returns && i < length; i++)
    pairs += text[i - 1] == '\r' && text[i] == '\n';
  return pairs && pairs == ascii->line_feeds;
}

/* Of the characters beyond ASCII. */
typedef struct {
  size_t sorts[2 * FM_IN_USE]; /* By sort and FM_IN_USE. */
  size_t ascii_twins;
  size_t borders; /* Between alphabets, inside a word. */
  size_t decomposed, low_quotes;
  size_t styled_in_words, wide_in_words, styled_in_ascii, wide_digits, wide_markup;
  size_t wide_spaces, wide_spaces_by_ascii, breaking_blanks, filler_runs, fillers_by_spaces,
      twin_stops;
} tally;

#define LETTERS (FM_RESPELLABLE | FM_SET(FM_STYLED_LETTER))

static bool is_wide(uint32_t code) { return code >> 8 == 0xFF; }
static bool is_small_ascii(uint32_t code) { return code - 'a' < 26; }

static bool is_western(uint32_t code) {
  return (code > ' ' && code < 0x80) ||
         fm_is_among(fm_sort_of(code), FM_SET(FM_STYLED_LETTER) | FM_SET(FM_STYLED_SIGN));
}

static void tally_styled_letter(tally *seen, uint32_t before, uint32_t code, uint32_t after) {
  seen->styled_in_ascii += code >= 0xFF00 && (is_small_ascii(before) || is_small_ascii(after));
  if (!fm_is_among(fm_sort_of(before), LETTERS) || !fm_is_among(fm_sort_of(after), LETTERS)) return;
  seen->styled_in_words++;
  seen->wide_in_words += is_wide(code);
}

static void tally_in_context(tally *seen, uint32_t before, uint32_t code, uint32_t after) {
  char form[FM_LONGEST_PLAIN_FORM];
  switch (fm_sort_of(code)) {
  case FM_COMPOSING: seen->decomposed += fm_composed(before, code) != 0; break;
  case FM_STYLED_LETTER: tally_styled_letter(seen, before, code, after); break;
  case FM_STYLED_SIGN:
    fm_plain_form(code, form);
    seen->wide_digits += *form >= '0' && *form <= '9';
    seen->wide_markup += fm_is_one_of((unsigned char)*form, "*#`_");
    break;
  case FM_BLANK:
    seen->wide_spaces += code == WIDE_SPACE;
    seen->wide_spaces_by_ascii +=
        code == WIDE_SPACE && before > ' ' && (is_western(before) || is_western(after));
    seen->breaking_blanks += code != WIDE_SPACE && code != 0xA0 && code != 0x202F;
    break;
  case FM_FILLER:
    seen->filler_runs += before != code;
    seen->fillers_by_spaces += (before == ' ') != (after == ' ');
    break;
  case FM_PUNCTUATION_TWIN:
    fm_plain_form(code, form);
    seen->twin_stops += fm_is_among(fm_sort_of(before), FM_SET(FM_LATIN) | FM_SET(FM_CYRILLIC)) &&
                        after <= ' ' && fm_is_one_of((unsigned char)*form, ",.:;!?");
    break;
  default: break;
  }
}

static bool is_border(fm_sort left, fm_sort right) {
  uint32_t both = FM_SET(left) | FM_SET(right);
  return left != right && !(both & ~FM_RESPELLABLE) &&
         both != (FM_SET(FM_LATIN) | FM_SET(FM_LATIN_TWIN));
}

static flipmark_status take_tally(const char *text, size_t length, tally *seen) {
  const uint32_t in_context = FM_SET(FM_COMPOSING) | FM_SET(FM_STYLED_LETTER) |
                              FM_SET(FM_STYLED_SIGN) | FM_SET(FM_BLANK) | FM_SET(FM_FILLER) |
                              FM_SET(FM_PUNCTUATION_TWIN);
  uint32_t before = 0;
  fm_sort last = FM_PLAIN;
  for (size_t at = 0; at < length;) {
    fm_char each = fm_char_at(text, at, length);
    if (!each.length)
      return FAIL(ARGUMENT,
                  "the text is not UTF-8 at byte %zu; decode it from its own encoding first", at);
    at += each.length;
    fm_traits traits = fm_traits_of(each.code);
    seen->borders += is_border(last, fm_sort_in(traits));
    last = fm_sort_in(traits);
    if (each.length == 1) {
      at = fm_skip_ascii(text, at, length);
      before = (unsigned char)text[at - 1];
      last = is_small_ascii(before | 32) ? FM_LATIN : FM_PLAIN;
      continue;
    }
    seen->sorts[traits & (FM_SORT_BITS | FM_IN_USE)]++;
    seen->ascii_twins += traits / FM_ASCII_TWIN;
    seen->low_quotes += each.code == LOW_QUOTE;
    if (fm_is_among(last, in_context))
      tally_in_context(seen, before, each.code, fm_code_at(text, at, length));
    before = each.code;
  }
  return FLIPMARK_OK;
}

static size_t count_of(const tally *seen, uint32_t set) {
  size_t count = 0;
  for (; set; set &= set - 1)
    count += seen->sorts[__builtin_ctz(set)] + seen->sorts[__builtin_ctz(set) + FM_IN_USE];
  return count;
}

/* Chinese and Japanese write the odd name or number in full width. */
static bool is_styled(const tally *seen, bool writes_wide) {
  if (!writes_wide) return seen->styled_in_ascii || seen->styled_in_words >= SEVERAL;
  return seen->styled_in_words - seen->wide_in_words >= SEVERAL ||
         seen->wide_in_words >= 4 * SEVERAL || seen->wide_markup >= 2 * SEVERAL ||
         (!seen->sorts[FM_KANA] && seen->wide_digits >= 4 * SEVERAL);
}

/* French and Russian typesetters put in a few no-break spaces. */
static void judge_blanks(const tally *seen, const ascii_counts *ascii, size_t letters,
                         fm_census *census) {
  size_t narrow = seen->sorts[FM_BLANK] - seen->wide_spaces, fillers = seen->filler_runs;
  census->odd_wide_spaces =
      seen->wide_spaces && (!census->writes_wide || seen->wide_spaces_by_ascii >= SEVERAL);
  if (census->odd_wide_spaces || seen->breaking_blanks >= SEVERAL ||
      (narrow && (census->mostly_latin || 2 * narrow > ascii->spaces)) ||
      (narrow >= SEVERAL && 8 * narrow > ascii->spaces))
    census->odd_sorts |= FM_SET(FM_BLANK);
  census->fillers_are_blank = 8 * seen->fillers_by_spaces < fillers && 4 * fillers < 3 * letters;
}

static void judge(const tally *seen, const ascii_counts *ascii, fm_census *census) {
  const size_t *sorts = seen->sorts;
  size_t east_asian = count_of(seen, FM_EAST_ASIAN), stops = sorts[FM_WIDE_STOP];
  size_t latin = ascii->letters + sorts[FM_STYLED_LETTER];
  size_t others = count_of(seen, (FM_RESPELLABLE & ~FM_SET(FM_LATIN)) | FM_SET(FM_OTHER_LETTER) |
                                     FM_SET(FM_MARK) | FM_EAST_ASIAN);
  size_t foreign = others - seen->ascii_twins;
  census->mostly_latin = latin + (foreign ? 0 : seen->ascii_twins) > 2 * foreign;
  census->writes_wide = 20 * east_asian > latin + others || (stops && east_asian >= stops);
  census->mostly_greek = 4 * count_of(seen, FM_SET(FM_GREEK)) > latin + others;
  census->low_quotes = seen->low_quotes;
  census->many_invisible = sorts[FM_INVISIBLE] >= 8 && 2 * sorts[FM_INVISIBLE] > foreign;
  census->decomposed = seen->decomposed;

  uint32_t odd =
      FM_SET(FM_VARIANT) | FM_SET(FM_INVISIBLE) | FM_SET(FM_FILLER) | FM_SET(FM_LINE_END);
  bool styled = is_styled(seen, census->writes_wide);
  if (styled) odd |= FM_SET(FM_STYLED_LETTER) | FM_SET(FM_CIRCLED_NUMBER);
  if (styled || !census->writes_wide) odd |= FM_SET(FM_STYLED_SIGN) | FM_SET(FM_WIDE_STOP);
  if (sorts[FM_HALF_WIDTH] >= SEVERAL + sorts[FM_KANA]) odd |= FM_SET(FM_HALF_WIDTH);
  if (sorts[FM_HAN] > sorts[FM_KANA_TWIN] && !sorts[FM_KANA]) odd |= FM_SET(FM_KANA_TWIN);
  if (census->mostly_latin) odd |= FM_SET(FM_TYPESET);
  if (seen->twin_stops >= SEVERAL) odd |= FM_SET(FM_PUNCTUATION_TWIN);
  for (; odd; odd &= odd - 1)
    if (sorts[__builtin_ctz(odd)]) census->odd_sorts |= odd & -odd;
  judge_blanks(seen, ascii, latin + others, census);

  /* Turkish, Icelandic and phonetics have such letters, but among others that are no twins. */
  for (size_t in_use = 0; in_use < 2; in_use++)
    census->odd_latin_twins[in_use] = sorts[FM_LATIN_TWIN + in_use * FM_IN_USE] >=
                                      SEVERAL + 4 * sorts[FM_LATIN + in_use * FM_IN_USE];
  census->may_have_twins =
      seen->borders || census->odd_latin_twins[0] || census->odd_latin_twins[1] ||
      seen->ascii_twins - MIN(seen->ascii_twins, count_of(seen, FM_SET(FM_LATIN_TWIN))) >=
          SEVERAL + 3 * foreign;
}

flipmark_status fm_take_census(const char *text, size_t length, fm_census *census) {
  ascii_counts ascii = count_ascii((const unsigned char *)text, length);
  *census = (fm_census){.windows_lines = has_windows_lines(text, length, &ascii),
                        .wide_gaps = ascii.wide_gaps >= SEVERAL};
  census->stray_returns = ascii.returns > (census->windows_lines ? ascii.line_feeds : 0);
  if (ascii.all_ascii) return FLIPMARK_OK;
  tally seen = {0};
  TRY(take_tally(text, length, &seen));
  judge(&seen, &ascii, census);
  return FLIPMARK_OK;
}
