#include "units/spelling.h"
#include "units/unicode.h"

/* Of another alphabet, no text has this many bytes in a row that pass for ASCII. */
enum { LONG_RUN = 128 };

static bool is_ascii_letter(char byte) { return (unsigned char)((byte | 32) - 'a') < 26; }

/* Where the whole words of a long run of ASCII end, or `at` if the run is short. */
static size_t skip_long_run(const fm_spelt_text *text, size_t at) {
  size_t end = fm_skip_ascii(text->text, at, text->length);
  if (end - at < LONG_RUN) return at;
  while (end > at && is_ascii_letter(text->text[end - 1])) end--;
  return end;
}

/* Takes a run of them at once, and returns its end. */
static size_t add_ascii_letters(const fm_spelt_text *text, size_t at, fm_spelling *word) {
  fm_traits all = UINT16_MAX, any = 0;
  for (; at < text->length && is_ascii_letter(text->text[at]); at++, word->letters++) {
    const fm_traits traits = fm_traits_of(text->text[at] & 0x7F);
    all &= traits;
    any |= traits;
  }
  word->used |= FM_SET(FM_LATIN);
  word->able &= fm_spellings_in(all) | FM_SET(FM_LATIN);
  word->has_small |= any & FM_SMALL;
  return at;
}

fm_spelling fm_next_spelling(const fm_spelt_text *text, size_t at) {
  size_t end = skip_long_run(text, at);
  if (end > at)
    return (fm_spelling){end, end, .letters = end - at, .used = FM_SET(FM_LATIN),
                         .able = FM_SET(FM_LATIN)};
  const uint32_t marks = FM_SET(FM_MARK) | FM_SET(FM_COMPOSING);
  fm_spelling word = {.start = at, .able = UINT32_MAX, .all_ascii_twins = true};
  fm_sort last = FM_PLAIN;
  for (fm_char each; at < text->length; at += each.length) {
    if (is_ascii_letter(text->text[at])) {
      word.borders += word.letters && last != FM_LATIN;
      last = FM_LATIN;
      if ((at = add_ascii_letters(text, at, &word)) == text->length) break;
    }
    each = fm_char_at(text->text, at, text->length);
    fm_traits traits = fm_traits_of(each.code);
    fm_sort sort = fm_sort_in_spelling(text, traits);
    if (fm_is_among(sort, FM_RESPELLABLE)) {
      word.borders += word.letters++ && sort != last;
      last = sort;
      word.used |= FM_SET(sort);
      word.able &= fm_spellings_in(traits) | (FM_SET(sort) & FM_ALPHABETS);
      word.has_small |= traits & FM_SMALL;
      word.all_ascii_twins &= !!(traits & FM_ASCII_TWIN);
    } else if (!word.letters) {
      word.start = at + each.length;
      word.attached = sort == FM_OTHER_LETTER || (word.attached && fm_is_among(sort, marks));
    } else if (!fm_is_among(sort, marks)) {
      word.attached |= sort == FM_OTHER_LETTER;
      break;
    }
  }
  word.end = at;
  return word;
}
