/* Where a text's words lie. Their starts and ends come by turns, so they are listed as one row. */
#include "units/letters.h"
#include "units/unicode.h"
#include "units/words.h"

enum { PIECE = 1024 };

typedef struct {
  uint32_t *edges;
  size_t count;     /* Odd inside a word. */
  bool is_unspaced; /* That word takes no more letters. */
} edge_list;

static void put_edge(edge_list *list, size_t at, bool is_inside) {
  list->edges[list->count] = (uint32_t)at;
  list->count += list->count % 2 != is_inside;
}

/* The letter, or a space, comes from the character at `start`, whose earlier ones reach `reached`.
 */
static void put_letter(edge_list *list, uint32_t letter, size_t start, size_t reached) {
  if (letter == ' ' || list->is_unspaced || FM_IS_UNSPACED(letter)) put_edge(list, reached, false);
  put_edge(list, start, letter != ' ');
  list->is_unspaced = FM_IS_UNSPACED(letter);
}

static void put_character(edge_list *list, uint32_t code, size_t start, size_t end) {
  const int32_t fold = fm_fold_of(code);
  const fm_fold_kind kind = fm_kind_of_fold(fold);
  if (kind == FM_ENDS_WORD) put_letter(list, ' ', start, start);
  if (kind == FM_ONE_LETTER) put_letter(list, fm_letter_of_fold(fold, code), start, start);
  if (kind != FM_SEVERAL) return;
  const uint16_t *first = fm_fold_sequences + (fold >> 2);
  for (const uint16_t *letter = first; *letter; letter++)
    put_letter(list, *letter, start, letter == first ? start : end);
}

flipmark_status fm_words_place(fm_words *words, const char *text, size_t length) {
  edge_list list = {0};
  for (size_t at = 0; at < length;) {
    const size_t stop = MIN(at + PIECE, length);
    TRY(fm_buffer_grow(&words->places, (list.count + 2 * FM_LETTERS_A_BYTE * (stop - at + 4)) *
                                           sizeof *list.edges));
    list.edges = words->places.data;
    while (at < stop) {
      const fm_char each = fm_char_at(text, at, length);
      const size_t end = at + MAX(each.length, 1);
      put_character(&list, each.code, at, end);
      for (at = end; !list.is_unspaced && at < stop && (unsigned char)text[at] < 0x80; at++)
        put_edge(&list, at, (unsigned char)((text[at] | 32) - 'a') < 26);
    }
    if (at >= length) put_edge(&list, length, false);
  }
  words->count = list.count / 2;
  return FLIPMARK_OK;
}
