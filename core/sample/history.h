/* A response so far. Each position has a whole state of its own, so that rolling back is exact. */
#pragma once

#include "detect/seeded.h"
#include "sample/index.h"

enum { FM_NO_BLOCK = 0 }; /* No block can start at position 0, which has no seed. */

/* The state before a position's token is drawn. */
typedef struct {
  double surprisal;   /* Bits in all the tokens before. */
  double block_score; /* What a detector has seen of the open block. */
  uint32_t block_scored;
  uint32_t block_start;
  uint32_t visible_start;
  uint32_t marked; /* Among the visible tokens. */
  uint16_t seed_length;
  bool block_spent; /* It is proven, or the detector has dropped it. */
  bool context_repeats;
} fm_step;

typedef struct {
  const flipmark_key *key; /* NULL for unmarked decoding. */
  const fm_backend *backend;
  uint32_t variant;
  size_t count;
  fm_buffer tokens, steps; /* One more step than there are tokens. */
  fm_index contexts;       /* From the first position that has one. */
  fm_secret block_secret;  /* Of the newest step's block. */
  bool replays;            /* These tokens were drawn before, so no block may start on its own. */
} fm_history;

/* Where the open block is, told from the end. All zeros if there is none. */
typedef struct {
  uint32_t age;
  uint16_t seed_length, check;
} fm_block_place;

flipmark_status fm_history_start(fm_history *history);
/* On failure the history is as it was. */
flipmark_status fm_history_push(fm_history *history, flipmark_token token, double surprisal,
                                bool marked);
void fm_history_drop(fm_history *history, size_t count);
void fm_history_start_visible(fm_history *history);
void fm_history_open_block(fm_history *history, uint16_t seed_length);
void fm_history_end_block(fm_history *history);
fm_block_place fm_history_block(const fm_history *history);

static inline const flipmark_token *fm_history_tokens(const fm_history *history) {
  return history->tokens.data;
}
static inline fm_step *fm_history_step(const fm_history *history, size_t position) {
  return (fm_step *)history->steps.data + position;
}
static inline fm_step *fm_history_now(const fm_history *history) {
  return fm_history_step(history, history->count);
}
