#include "simd/text.h"

size_t fm_take_piece(const char *text, size_t length,
                     uint8_t piece[FM_TEXT_PIECE + FM_TEXT_SLACK]) {
  size_t size = MIN(length, FM_TEXT_PIECE);
  while (size < length && size > FM_TEXT_PIECE - 3 && fm_is_continuation(text[size])) size--;
  /* For memcpy of a bounded size, GCC inlines an instruction that is slow to start. */
  memmove(piece, text, size);
  memset(piece + size, 0x80, FM_TEXT_SLACK);
  return size;
}
