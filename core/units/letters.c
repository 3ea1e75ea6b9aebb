#include "units/letters.h"
#include "units/unicode.h"

#include <string.h>

#include "units/tables/letters.inc"

enum { MOST_ITEM_DIGITS = 3 };

typedef struct {
  char *bytes;
  size_t room, length;
} output;

static void put(output *out, uint32_t code) {
  char bytes[4];
  size_t length = fm_char_write(code, bytes);
  if (out->length < out->room)
    memcpy(out->bytes + out->length, bytes, MIN(length, out->room - out->length));
  out->length += length;
}

/* The bytes of "12. " or "12) " at `at`, or 0. */
static size_t item_number_length(const char *text, size_t at, size_t length) {
  size_t end = at;
  while (end < length && end - at < MOST_ITEM_DIGITS && text[end] >= '0' && text[end] <= '9') end++;
  if (end == at || length - end < 2 || (text[end] != '.' && text[end] != ')')) return 0;
  return text[end + 1] == ' ' || text[end + 1] == '\t' ? end + 2 - at : 0;
}

size_t fm_fold_text(const char *text, size_t length, char *bytes, size_t room) {
  output out = {.room = room};
  out.bytes = bytes;
  size_t before_line = 0;
  for (size_t at = 0; at < length;) {
    size_t number = out.length == before_line ? item_number_length(text, at, length) : 0;
    fm_char each = number ? (fm_char){' ', (uint32_t)number} : fm_char_at(text, at, length);
    at += MAX(each.length, 1);
    int32_t fold = fm_fold_of(each.code);
    if (each.code == '\n' || each.code == '\r') before_line = out.length;
    if (fm_digit_of_fold(fold)) put(&out, (uint32_t)fm_digit_of_fold(fold));
    if (fm_kind_of_fold(fold) == FM_ONE_LETTER) put(&out, fm_letter_of_fold(fold, each.code));
    if (fm_kind_of_fold(fold) != FM_SEVERAL) continue;
    for (const uint16_t *letter = fm_fold_sequences + (fold >> 2); *letter; letter++)
      if (*letter != ' ') put(&out, *letter);
  }
  return out.length;
}
