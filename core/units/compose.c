#include "units/compose.h"
#include "units/mend.h"
#include "units/traits.h"
#include "units/unicode.h"

#include <stdlib.h>

typedef struct {
  uint16_t base, mark, whole;
} composition;

#include "units/tables/compositions.inc"

/* Hangul syllables are computed, as in section 3.12 of the Unicode Standard. */
enum { FIRST_LEAD = 0x1100, FIRST_VOWEL = 0x1161, NO_TAIL = 0x11A7, FIRST_SYLLABLE = 0xAC00 };
enum { LEADS = 19, VOWELS = 21, TAILS = 28 };

static int compare_pairs(const void *left, const void *right) {
  const composition *a = left, *b = right;
  return a->base != b->base ? a->base - b->base : a->mark - b->mark;
}

uint32_t fm_composed(uint32_t base, uint32_t mark) {
  uint32_t lead = base - FIRST_LEAD, vowel = mark - FIRST_VOWEL;
  if (lead < LEADS && vowel < VOWELS) return FIRST_SYLLABLE + (lead * VOWELS + vowel) * TAILS;
  uint32_t syllable = base - FIRST_SYLLABLE, tail = mark - NO_TAIL;
  if (syllable < LEADS * VOWELS * TAILS && syllable % TAILS == 0 && tail && tail < TAILS)
    return base + tail;
  if ((base | mark) > UINT16_MAX) return 0;
  const composition pair = {(uint16_t)base, (uint16_t)mark, 0};
  const composition *found =
      bsearch(&pair, compositions, COUNT_OF(compositions), sizeof pair, compare_pairs);
  return found ? found->whole : 0;
}

flipmark_status fm_mend_decomposed(const fm_census *census, fm_copy *copy) {
  const char *text = copy->original;
  const size_t length = copy->original_length;
  for (size_t at = 0, end; census->decomposed && at < length; at = end) {
    fm_char base = fm_char_at(text, at, length);
    uint32_t whole = base.code;
    for (end = at + base.length; end < length;) {
      fm_char mark = fm_char_at(text, end, length);
      uint32_t both = fm_sort_of(mark.code) == FM_COMPOSING ? fm_composed(whole, mark.code) : 0;
      if (!both) break;
      whole = both;
      end += mark.length;
    }
    if (whole != base.code) TRY(fm_copy_replace_by_char(copy, at, end, whole));
  }
  return FLIPMARK_OK;
}
