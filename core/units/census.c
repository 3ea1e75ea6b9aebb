#include "units/census.h"
#include "units/tally.h"

/* What happens fewer times than this is taken for chance. */
#define SEVERAL ((size_t)4)

static bool has_windows_lines(const char *text, size_t length, const fm_byte_counts *ascii) {
  size_t pairs = 0;
  for (size_t i = 1; ascii->returns && i < length; i++)
    pairs += text[i - 1] == '\r' && text[i] == '\n';
  return pairs && pairs == ascii->line_feeds;
}

static size_t count_of(const fm_tally *seen, uint32_t set) {
  size_t count = 0;
  for (; set; set &= set - 1)
    count +=
        seen->traits.sorts[__builtin_ctz(set)] + seen->traits.sorts[__builtin_ctz(set) + FM_IN_USE];
  return count;
}

/* Chinese and Japanese write the odd name or number in full width. */
static bool is_styled(const fm_tally *seen, bool writes_wide) {
  if (!writes_wide) return seen->styled_in_ascii || seen->styled_in_words >= SEVERAL;
  return seen->styled_in_words - seen->wide_in_words >= SEVERAL ||
         seen->wide_in_words >= 4 * SEVERAL || seen->wide_markup >= 2 * SEVERAL ||
         (!seen->traits.sorts[FM_KANA] && seen->wide_digits >= 4 * SEVERAL);
}

/* French and Russian typesetters put in a few no-break spaces. */
static void judge_blanks(const fm_tally *seen, size_t letters, fm_census *census) {
  size_t narrow = seen->traits.sorts[FM_BLANK] - seen->wide_spaces, fillers = seen->filler_runs;
  census->odd_wide_spaces =
      seen->wide_spaces && (!census->writes_wide || seen->wide_spaces_by_ascii >= SEVERAL);
  if (census->odd_wide_spaces || seen->breaking_blanks >= SEVERAL ||
      (narrow && (census->mostly_latin || 2 * narrow > seen->bytes.spaces)) ||
      (narrow >= SEVERAL && 8 * narrow > seen->bytes.spaces))
    census->odd_sorts |= FM_SET(FM_BLANK);
  census->fillers_are_blank = 16 * seen->fillers_by_spaces < fillers && 4 * fillers < 3 * letters;
}

static void judge(const fm_tally *seen, fm_census *census) {
  const size_t *sorts = seen->traits.sorts;
  size_t east_asian = count_of(seen, FM_EAST_ASIAN), stops = sorts[FM_WIDE_STOP];
  size_t latin = seen->bytes.letters + sorts[FM_STYLED_LETTER];
  size_t others = count_of(seen, (FM_RESPELLABLE & ~FM_SET(FM_LATIN)) | FM_SET(FM_OTHER_LETTER) |
                                     FM_SET(FM_MARK) | FM_EAST_ASIAN);
  size_t foreign = others - seen->traits.ascii_twins;
  census->mostly_latin = latin + (foreign ? 0 : seen->traits.ascii_twins) > 2 * foreign;
  census->writes_wide = 20 * east_asian > latin + others || (stops && east_asian >= stops);
  census->mostly_greek = 4 * count_of(seen, FM_SET(FM_GREEK)) > latin + others;
  census->low_quotes = sorts[FM_LOW_QUOTE];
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
  judge_blanks(seen, latin + others, census);

  /* Turkish, Icelandic and phonetics have such letters, but among others that are no twins. */
  for (size_t in_use = 0; in_use < 2; in_use++)
    census->odd_latin_twins[in_use] = sorts[FM_LATIN_TWIN + in_use * FM_IN_USE] >=
                                      SEVERAL + 4 * sorts[FM_LATIN + in_use * FM_IN_USE];
  census->may_have_twins = seen->traits.borders || census->odd_latin_twins[0] ||
                           census->odd_latin_twins[1] ||
                           seen->traits.ascii_twins - MIN(seen->traits.ascii_twins,
                                                          count_of(seen, FM_SET(FM_LATIN_TWIN))) >=
                               SEVERAL + 3 * foreign;
}

flipmark_status fm_take_census(const fm_backend *backend, const char *text, size_t length,
                               fm_census *census) {
  fm_tally seen;
  TRY(fm_take_tally(backend, text, length, &seen));
  const fm_byte_counts *ascii = &seen.bytes;
  *census = (fm_census){.windows_lines = has_windows_lines(text, length, ascii),
                        .wide_gaps = ascii->wide_gaps >= SEVERAL};
  census->stray_returns = ascii->returns > (census->windows_lines ? ascii->line_feeds : 0);
  if (ascii->beyond_ascii) judge(&seen, census);
  return FLIPMARK_OK;
}
