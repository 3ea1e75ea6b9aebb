/* The pairs that candidates would add to a response, and their scores. */
#pragma once

#include "key/key.h"
#include "sample/transcript.h"

enum { FM_MOST_CANDIDATES = FM_MOST_STARTERS };

/* A token may change the stem of the last word, or begin the next one. */
typedef enum { FM_LAST_UNIT, FM_NEXT_UNIT, FM_NO_PAIR } fm_side;

typedef struct {
  uint32_t unit; /* A token, or a word's stem. */
  fm_side side;
} fm_pair;

/* A response as a detector sees it: its tokens, or its words' ids. */
typedef struct {
  const flipmark_key *key;
  const flipmark_token *ids;
  size_t count;
} fm_units;

static inline bool fm_has_context(const fm_units *units, fm_side side) {
  return side != FM_NO_PAIR && units->count + side > units->key->info.context;
}

static inline const flipmark_token *fm_context_of(const fm_units *units, fm_side side) {
  return units->ids + (units->count + side - 1 - units->key->info.context);
}

/* The first pair that the token adds or changes. */
fm_pair fm_pair_of(const fm_units *units, const fm_transcript *transcript, flipmark_token token);
/* Each pair's -ln r. There are at most FM_MOST_CANDIDATES, and each has a context. */
void fm_score_pairs(const fm_backend *backend, const fm_units *units, uint32_t variant,
                    const fm_pair *pairs, size_t count, double *scores);

/* The likeliest entries of a row, in no order. */
typedef struct {
  size_t count;
  float edge; /* -inf, or if some were left out for want of room, the greatest that one can be. */
  float values[FM_SHORTLIST];
  flipmark_token tokens[FM_MOST_CANDIDATES];
} fm_candidates;

/* Takes those from `floor` up, or if there are more than `most`, nearly that many of the greatest.
 */
void fm_find_candidates(const fm_backend *backend, const fm_row *row, float floor, uint32_t most,
                        fm_candidates *found);
/* Asks for their entries all at once, since the model's pass has driven them out of the caches. */
void fm_fetch_entries(const flipmark_vocabulary *vocabulary, const fm_candidates *found);
