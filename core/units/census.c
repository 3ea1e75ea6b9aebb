#include "units/census.h"
#include "units/compose.h"
#include "units/unicode.h"

#include <string.h>

typedef struct {
  size_t letters, spaces, line_feeds, returns;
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
  counts.all_ascii = all < 0x80;
  return counts;
}

static size_t skip_ascii(const char *text, size_t at, size_t length) {
  for (uint64_t eight; length - at >= 8; at += 8) {
    memcpy(&eight, text + at, 8);
    eight &= 0x8080808080808080ULL;
    if (eight && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
      return at + (size_t)__builtin_ctzll(eight) / 8;
    if (eight) break;
  }
  while (at < length && (unsigned char)text[at] < 0x80) at++;
  return at;
}

static bool has_windows_lines(const char *text, size_t length, const ascii_counts *ascii) {
  size_t pairs = 0;
  for (size_t i = 1; ascii->returns && i < length; i++)
    pairs += text[i - 1] == '\r' && text[i] == '\n';
  return pairs && pairs == ascii->line_feeds;
}

flipmark_status fm_take_census(const char *text, size_t length, fm_census *census) {
  ascii_counts ascii = count_ascii((const unsigned char *)text, length);
  size_t foreign = 0, invisible = 0, odd_spaces = 0, typeset = 0, borders = 0, decomposed = 0;
  uint32_t previous = 0;
  fm_alphabet last = FM_NO_ALPHABET;
  for (size_t at = ascii.all_ascii ? length : 0; at < length;) {
    fm_char each = fm_char_at(text, at, length);
    if (!each.length)
      return FAIL(ARGUMENT,
                  "the text is not UTF-8 at byte %zu; decode it from its own encoding first", at);
    at += each.length;
    decomposed += fm_composed(previous, each.code) != 0;
    previous = each.code;
    if (fm_is_east_asian(each.code)) {
      foreign++;
      last = FM_NO_ALPHABET;
      continue;
    }
    if (each.length > 1 && fm_is_invisible(each.code)) {
      invisible++;
      continue;
    }
    fm_alphabet alphabet = fm_alphabet_of(each.code);
    borders += alphabet && last && alphabet != last;
    last = alphabet;
    if (each.length == 1) {
      at = skip_ascii(text, at, length);
      previous = (unsigned char)text[at - 1];
      last = fm_alphabet_of(previous);
    } else if (alphabet) {
      foreign += alphabet != FM_LATIN && !fm_twin_in(FM_LATIN, each.code);
    } else {
      odd_spaces += fm_is_odd_space(each.code);
      typeset += fm_typed_form(each.code) || each.code == 0x2028;
      foreign += each.code >= 0x530 && each.code < 0x1E00;
    }
  }
  *census = (fm_census){
      .windows_lines = has_windows_lines(text, length, &ascii),
      .mostly_latin = ascii.letters > 2 * foreign,
      .many_invisible = invisible >= 8 && 2 * invisible > foreign,
      .mixes_alphabets = borders,
      .mixed_words = borders >= 4,
  };
  census->odd_spaces = odd_spaces && (census->mostly_latin || 2 * odd_spaces > ascii.spaces);
  census->suspect = invisible || borders || decomposed || census->odd_spaces ||
                    (typeset && census->mostly_latin) ||
                    ascii.returns > (census->windows_lines ? ascii.line_feeds : 0);
  return FLIPMARK_OK;
}
