/* Scores, and where they lie among a text's tokens. */
#pragma once

#include "stats/spans.h"

/* In tokens. A shorter gap between spans means nothing, and a span takes in no more than this of
 * what could not be scored at an end of the text. */
enum { FM_SHORTEST_GAP = 8, FM_LONGEST_BARE_END = 16 };

typedef struct {
  fm_scores scores;
  const uint32_t *positions;
  size_t start, end; /* The tokens in view. */
  size_t text_length;
  size_t context;
  bool of_words;
  bool is_anchored; /* The mark is known to start with the view. */
  bool is_unbroken; /* It could not have gone on after an insertion. */
  double ln_price;  /* Of looking here, among other views. */
} fm_view;

/* How many of the scores are of tokens before this one. */
size_t fm_scores_before(const fm_view *seen, size_t position);

/* Joins to `spans` the stretches of tokens that are confidently marked, in the passages whose ln_p
 * is at most `most_ln_p`, or else in the strongest. */
flipmark_status fm_view_add_spans(const fm_view *seen, double most_ln_p, fm_stretches *spans);
/* The same for one passage of scores that is already known.
 */
flipmark_status fm_view_add_passage(const fm_view *seen, fm_stretch passage, fm_stretches *spans);
