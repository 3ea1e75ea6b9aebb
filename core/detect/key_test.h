/* One key's test of one list of ids. Rings and forms are the detector's business. */
#pragma once

#include "detect/blocks.h"
#include "stats/windows.h"

/* A word key gives this share of its p-value to the words as they are written, and the rest to any
 * cleaned forms. It is paid when there are none too, so that p depends on the words alone. */
#define FM_AS_WRITTEN_SHARE 0.9

typedef struct fm_key_test {
  const fm_backend *backend;
  bool whole;
  fm_progress *progress; /* May be NULL. */
  /* NULL, or a test of another form of the text. The scores that the two share are taken from it.
   */
  const struct fm_key_test *other_form;

  const flipmark_token *ids;
  size_t count;
  fm_buffer own_ids;
  const flipmark_key *key; /* NULL until the repeats of this text are known. */
  size_t distinct;
  fm_buffer firsts, earlier, repeated_seeds;
  size_t echo_count; /* See detect/new_contexts.h. */
  fm_buffer echoes;

  bool has_scores; /* What follows is of `variant`. */
  uint32_t variant;
  fm_buffer sums, hits, decoys;
  fm_blocks blocks;
  fm_stretch best;
  double least_ln_p; /* What a key's decoys allow, for the text and for any span of it. */
} fm_key_test;

typedef struct {
  double ln_p; /* It has paid for spans and seeds. */
  size_t scored;
  double score;
} fm_outcome;

/* The ids are valid tokens, or for a word key whole words' ids, and are borrowed until the next
 * text. */
void fm_key_test_set_text(fm_key_test *test, const flipmark_token *ids, size_t count);
/* Copies the ids, so that they outlast the next split. */
flipmark_status fm_key_test_keep_text(fm_key_test *test);
flipmark_status fm_key_test_set_key(fm_key_test *test, const flipmark_key *key);
flipmark_status fm_key_test_variant(fm_key_test *test, uint32_t variant, fm_outcome *outcome);
/* What the key's p-values have still to pay. */
double fm_key_test_ln_price(const fm_key_test *test);
/* The seconds that a token takes, in all of the key's variants. */
double fm_key_test_cost(const flipmark_key *key);

flipmark_status fm_key_test_report(fm_key_test *test, uint32_t variant, const fm_report *report);
void fm_key_test_free(fm_key_test *test);

flipmark_verdict fm_verdict(double ln_p, size_t scored, double alpha);
