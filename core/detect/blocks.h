/* The seeded blocks that a text seems to hold, and the spans that they make. */
#pragma once

#include "detect/progress.h"
#include "detect/report.h"
#include "key/key.h"

typedef struct {
  const fm_backend *backend;
  const flipmark_key *key;
  uint32_t variant;
  const flipmark_token *ids;
  size_t count;
  const uint32_t *earlier;       /* The last position with the same pair. NULL: score them all. */
  const uint8_t *repeated_seeds; /* How many of the seeds before each position came earlier. */
  fm_progress *progress;
} fm_seeded_text;

/* A block scores a pair only the first time that it meets it. */
static inline uint32_t fm_least_start_to_score(const fm_seeded_text *text, size_t position) {
  if (position < text->key->info.context) return INT32_MAX;
  return text->earlier ? text->earlier[position] + 1 : 0; /* FM_NEVER + 1 wraps to 0. */
}

static inline size_t fm_seeds_that_fit(size_t position) {
  size_t count = FM_SEED_COUNT;
  while (count && fm_seed_lengths[count - 1] > position) count--;
  return count;
}

/* Each position has an equal stake, which its seeds share. */
static inline double fm_ln_seed_price(const fm_seeded_text *text, size_t start) {
  return log((double)fm_seeds_that_fit(start) * (double)(text->count - 1));
}

fm_bets fm_bets_of(const flipmark_key *key);

/* A block with less is of no use to a report, unless it pays for its seed. */
#define FM_NOTABLE_EVIDENCE 7.6

typedef struct {
  fm_secret secret;
  uint32_t seed_length, start;
  uint32_t end;    /* Its evidence is greatest after the token before this. */
  double evidence; /* In nats. */
} fm_block;

typedef struct {
  fm_buffer buffer;
  size_t count;
} fm_blocks;

void fm_score_block(const fm_seeded_text *text, const fm_block *block, const uint32_t *positions,
                    size_t count, double *scores);

/* The blocks are in the order of their starts. It drops those that it does not believe. */
flipmark_status fm_report_blocks(const fm_seeded_text *text, fm_blocks *blocks,
                                 const fm_report *report);
