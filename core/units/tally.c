#include "units/tally.h"
#include "units/compose.h"

enum { WIDE_SPACE = 0x3000 };

#define NEED_CONTEXT                                                                               \
  (FM_SET(FM_COMPOSING) | FM_SET(FM_STYLED_LETTER) | FM_SET(FM_STYLED_SIGN) | FM_SET(FM_BLANK) |   \
   FM_SET(FM_FILLER) | FM_SET(FM_PUNCTUATION_TWIN))
#define LETTERS (FM_RESPELLABLE | FM_SET(FM_STYLED_LETTER))

static bool is_wide(uint32_t code) { return code >> 8 == 0xFF; }
static bool is_small_ascii(uint32_t code) { return code - 'a' < 26; }

static bool is_western(uint32_t code) {
  return (code > ' ' && code < 0x80) ||
         fm_is_among(fm_sort_of(code), FM_SET(FM_STYLED_LETTER) | FM_SET(FM_STYLED_SIGN));
}

static void tally_styled_letter(fm_tally *seen, uint32_t before, uint32_t code, uint32_t after) {
  seen->styled_in_ascii += code >= 0xFF00 && (is_small_ascii(before) || is_small_ascii(after));
  if (!fm_is_among(fm_sort_of(before), LETTERS) || !fm_is_among(fm_sort_of(after), LETTERS)) return;
  seen->styled_in_words++;
  seen->wide_in_words += is_wide(code);
}

static void tally_in_context(fm_tally *seen, uint32_t before, uint32_t code, uint32_t after) {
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
    seen->fillers_by_spaces +=
        after == ' ' && before > ' ' &&
        !fm_is_among(fm_sort_of(before), FM_SET(FM_BLANK) | FM_SET(FM_FILLER));
    break;

  case FM_PUNCTUATION_TWIN:
    fm_plain_form(code, form);
    seen->twin_stops += fm_is_among(fm_sort_of(before), FM_SET(FM_LATIN) | FM_SET(FM_CYRILLIC)) &&
                        after <= ' ' && fm_is_one_of((unsigned char)*form, ",.:;!?");
    break;
  default: break;
  }
}

static flipmark_status refuse(const char *text, size_t length) {
  size_t at = 0;
  while (at < length && fm_char_at(text, at, length).length)
    at += fm_char_at(text, at, length).length;
  return FAIL(ARGUMENT, "the text is not UTF-8 at byte %zu; decode it from its own encoding first",
              at);
}

flipmark_status fm_take_tally(const fm_backend *backend, const char *text, size_t length,
                              fm_tally *seen) {
  uint8_t piece[FM_TEXT_PIECE + FM_TEXT_SLACK];
  uint32_t codes[1 + FM_TEXT_PIECE + FM_TEXT_SLACK], traits[FM_TEXT_PIECE + FM_TEXT_SLACK];
  *seen = (fm_tally){0};
  for (size_t at = 0, size; at < length; at += size) {
    size = fm_take_piece(text + at, length - at, piece);
    size_t earlier = seen->bytes.beyond_ascii;
    backend->count_bytes(piece, size, &seen->bytes);
    codes[0] = fm_code_before(text, at);
    if (seen->bytes.beyond_ascii == earlier && codes[0] < 0x80) continue;
    size_t count = backend->decode_beyond_ascii(piece, size, codes + 1);
    if (count == FM_NOT_UTF8) return refuse(text, length);
    codes[1 + count] = fm_code_at(text, at + size, length);
    if (!(backend->count_traits(codes + 1, count, &seen->traits, traits) & NEED_CONTEXT)) continue;
    for (size_t i = 0; i < count; i++)
      if (fm_is_among(traits[i] & FM_SORT_BITS, NEED_CONTEXT))
        tally_in_context(seen, codes[i], codes[i + 1], codes[i + 2]);
  }
  return FLIPMARK_OK;
}
