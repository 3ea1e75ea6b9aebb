/* The counts that a census is judged from. */
#pragma once

#include "simd/backend.h"
#include "units/traits.h"

typedef struct {
  fm_byte_counts bytes;
  fm_trait_counts traits;

  /* What takes a look at a character's neighbours. */
  size_t decomposed;
  size_t styled_in_words, wide_in_words, styled_in_ascii, wide_digits, wide_markup;
  size_t wide_spaces, wide_spaces_by_ascii, breaking_blanks, filler_runs, fillers_by_spaces,
      twin_stops;
} fm_tally;

/* It fails if the text is not UTF-8. */
flipmark_status fm_take_tally(const fm_backend *backend, const char *text, size_t length,
                              fm_tally *seen);
