#include "units/compose.h"
#include "units/mend.h"
#include "units/unicode.h"

#include <string.h>

flipmark_status fm_mend_file_format(const fm_census *census, fm_copy *copy) {
  const char *text = copy->original;
  if (copy->original_length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0)
    TRY(fm_copy_replace(copy, 0, 3, "", 0));
  for (size_t i = 1; census->windows_lines && i < copy->original_length; i++)
    if (text[i] == '\n') TRY(fm_copy_replace(copy, i - 1, i + 1, "\n", 1));
  return FLIPMARK_OK;
}

typedef struct {
  size_t end;
  fm_alphabet meant; /* FM_NO_ALPHABET: leave it as it is. */
} word;

/* A word is respelled only if it mixes alphabets and one of them can spell all of it. In a Latin
 * text with several such words, those made wholly of look-alikes are respelled too. */
static word read_word(const fm_census *census, const char *text, size_t start, size_t length) {
  unsigned used = 0, able = 1 << FM_LATIN | 1 << FM_CYRILLIC | 1 << FM_GREEK;
  size_t end = start;
  for (fm_char each; end < length; end += each.length) {
    each = fm_char_at(text, end, length);
    fm_alphabet own = fm_alphabet_of(each.code);
    if (!own && !fm_is_invisible(each.code)) break;
    used |= own ? 1U << own : 0;
    for (fm_alphabet other = FM_LATIN; own && other <= FM_GREEK; other++)
      if (other != own && !fm_twin_in(other, each.code)) able &= ~(1U << other);
  }
  bool mixed = used & (used - 1), latin = able >> FM_LATIN & 1;
  if (latin && census->mostly_latin && (mixed || census->mixed_words)) return (word){end, FM_LATIN};
  for (fm_alphabet meant = FM_GREEK; mixed && meant; meant--)
    if ((used & able) >> meant & 1) return (word){end, meant};
  return (word){end, FM_NO_ALPHABET};
}

static flipmark_status rewrite(fm_copy *copy, size_t at, fm_char each, uint32_t code) {
  char bytes[4];
  return fm_copy_replace(copy, at, at + each.length, bytes, code ? fm_char_write(code, bytes) : 0);
}

static flipmark_status undisguise(fm_copy *copy, size_t at, fm_char each, uint32_t code) {
  copy->disguises++;
  return rewrite(copy, at, each, code);
}

static const char *plain_form(const fm_census *census, uint32_t code, uint32_t next) {
  if (code == '\r') return next == '\n' ? "" : "\n";
  if (code < 0x80) return NULL;
  if (fm_is_odd_space(code)) return census->odd_spaces ? " " : NULL;
  if (!census->mostly_latin) return NULL;
  return code == 0x2028 ? "\n" : fm_typed_form(code);
}

/* The first byte from `at` on that is a carriage return or beyond ASCII. */
static size_t find_notable(const char *text, size_t at, size_t length) {
  const uint64_t ones = UINT64_MAX / 255;
  for (uint64_t eight; length - at >= 8; at += 8) {
    memcpy(&eight, text + at, 8);
    if ((eight | ((eight ^ '\r' * ones) - ones)) & 0x80 * ones) break;
  }
  while (at < length && (unsigned char)text[at] < 0x80 && text[at] != '\r') at++;
  return at;
}

/* Skips ASCII, which changes only before an accent or in a word that goes on in another alphabet.
 */
static size_t skip_plain(const char *text, size_t at, size_t length, bool keeps_words) {
  size_t end = find_notable(text, at, length);
  if (end > at && end < length) end--;
  while (keeps_words && end > at && fm_alphabet_of((unsigned char)text[end - 1])) end--;
  return end;
}

/* The character at `at`, with the marks that follow and belong to it. */
static fm_char composed_char_at(const char *text, size_t at, size_t length) {
  fm_char whole = fm_char_at(text, at, length);
  while (at + whole.length < length) {
    fm_char mark = fm_char_at(text, at + whole.length, length);
    uint32_t both = fm_composed(whole.code, mark.code);
    if (!both) break;
    whole = (fm_char){both, whole.length + mark.length};
  }
  return whole;
}

flipmark_status fm_mend_characters(const fm_census *census, fm_copy *copy) {
  const char *text = copy->original;
  const size_t length = copy->original_length;
  word current = {census->mixes_alphabets ? 0 : length, FM_NO_ALPHABET};
  uint32_t last_kept = 0;
  for (size_t at = 0; at < length;) {
    bool in_word = census->mixes_alphabets && at < current.end;
    if (!in_word && (unsigned char)text[at] < 0x80) {
      size_t end = skip_plain(text, at, length, census->mixes_alphabets);
      if (end > at) last_kept = (unsigned char)text[end - 1];
      if ((at = end) == length) break;
    }
    fm_char each = fm_char_at(text, at, length);
    size_t after = at + each.length;
    uint32_t next = after < length ? fm_char_at(text, after, length).code : 0;
    fm_alphabet own = fm_alphabet_of(each.code);
    if (own && at >= current.end) current = read_word(census, text, at, length);
    const char *plain = plain_form(census, each.code, next);
    if (fm_composed(each.code, next)) {
      each = composed_char_at(text, at, length);
      after = at + each.length;
      TRY(rewrite(copy, at, each, each.code));
    } else if (fm_is_invisible(each.code) && !fm_glyph_uses(each.code, last_kept, next) &&
               (census->many_invisible || !fm_script_uses(each.code, last_kept, next))) {
      TRY(undisguise(copy, at, each, 0));
      each.code = last_kept;
    } else if (own && current.meant && own != current.meant) {
      TRY(undisguise(copy, at, each, fm_twin_in(current.meant, each.code)));
    } else if (plain) {
      TRY(fm_copy_replace(copy, at, after, plain, strlen(plain)));
    }
    last_kept = each.code;
    at = after;
  }
  return FLIPMARK_OK;
}
