/* Accents and Hangul that were saved as separate characters (NFD), as macOS and PDFs often do. */
#pragma once

#include "base.h"

/* By the low twelve bits of a character: whether it may be the second of a pair. */
extern const bool fm_mark_endings[0x1000];

uint32_t fm_look_up_composition(uint32_t base, uint32_t mark);

/* The one character that stands for these two, or 0. */
static inline uint32_t fm_composed(uint32_t base, uint32_t mark) {
  bool is_jamo = mark >> 8 == 0x11;
  return is_jamo || fm_mark_endings[mark & 0xFFF] ? fm_look_up_composition(base, mark) : 0;
}
