/* A whole text's words, by the back end's kernels. */
#include "units/unicode.h"
#include "units/words.h"

#include <string.h>

enum { REACH = FM_HEAD_LETTERS - 1 };

static flipmark_status add_ids(fm_words *words, const fm_backend *backend, const uint32_t *letters,
                               size_t count) {
  TRY(fm_buffer_grow(&words->ids, (words->count + count + FM_TEXT_SLACK) * sizeof *letters));
  words->count += backend->name_words(letters, count, (uint32_t *)words->ids.data + words->count);
  return FLIPMARK_OK;
}

flipmark_status fm_words_split(fm_words *words, const fm_backend *backend, const char *text,
                               size_t length) {
  uint8_t piece[FM_TEXT_PIECE + FM_TEXT_SLACK];
  uint32_t window[2 * REACH + FM_LETTERS_A_BYTE * FM_TEXT_PIECE + FM_TEXT_SLACK];
  uint32_t *letters = (uint32_t *)memset(window, 0, REACH * sizeof *window) + REACH;
  size_t waiting = 0; /* Letters whose words may go on in the next piece. */
  bool after_break = true;
  words->count = 0;
  for (size_t at = 0; at < length;) {
    size_t size = fm_take_piece(text + at, length - at, piece);
    at += size;
    waiting += backend->fold_letters(piece, size, &after_break, letters + waiting);
    for (size_t i = 0; i < FM_TEXT_SLACK; i++) letters[waiting + i] = FM_AFTER_BREAK;
    size_t ready = at == length ? waiting : waiting - MIN(waiting, REACH);
    TRY(add_ids(words, backend, letters, ready));
    waiting -= ready;
    memmove(window, window + ready, (REACH + waiting) * sizeof *window);
  }
  return FLIPMARK_OK;
}
