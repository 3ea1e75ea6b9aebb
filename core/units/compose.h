/* Accents and Hangul that were saved as separate characters (NFD), as macOS and PDFs often do. */
#pragma once

#include "base.h"

/* The one character that stands for these two, or 0. */
uint32_t fm_composed(uint32_t base, uint32_t mark);
