/* The parts of a passage that are confidently marked. A span may accuse a person's own words, so a
 * doubtful end, and a stretch that scores as unmarked text does, are left out. */
#pragma once

#include "stats/windows.h"

typedef struct {
  size_t start, end; /* The scores that the passage may reach. */
  bool starts_text,
      ends_text;   /* Whether those are the text's own ends, which a mark often shares. */
  size_t sentence; /* The scores that an inserted sentence spoils. 0: look for none. */
  size_t slack;    /* How many scores an end may well be out by. */
} fm_surroundings;

/* Appends the spans, if any, in order, each with the passage's ln_p. */
flipmark_status fm_draw_spans(const fm_scores *scores, fm_stretch passage,
                              const fm_surroundings *around, fm_stretches *spans);
/* ln p of the scores from `start` to `end` alone, however those were chosen. */
double fm_ln_p_of_range(const fm_scores *scores, size_t start, size_t end);
