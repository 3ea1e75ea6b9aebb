/* Makes sure of the mark. The best trade of a token's logit for its score is the argmax of
 * logit + price * score, which is Permute-and-Flip at that temperature. So this sets the price from
 * the evidence that is still missing, and steps in only when the temperature asked for is too low.
 */
#pragma once

#include "sample/course.h"
#include "sample/tally.h"

/* The state before a position's token. */
typedef struct {
  fm_openness openness;
  uint32_t units;
  uint32_t moved;
  double nats;
} fm_ledger;

typedef struct {
  const fm_backend *backend;
  uint32_t variant;
  uint64_t salt;
  double depth;
  fm_aim aim; /* With no deadline, all of this is off. */
  bool constrained;
  size_t count;
  fm_buffer ledgers; /* One more than there are tokens. */
  fm_tally tally;
  fm_index prompt; /* Its runs of tokens. */

  /* The position that is being drawn. */
  bool was_seen, was_shown;
  double asked;
  float peak;
  fm_candidates candidates;
  flipmark_token moved_to; /* -1 if the draw was left alone. */
  double nats;
} fm_ensure;

typedef struct {
  fm_units units;
  const flipmark_token *tokens;
  const fm_transcript *transcript;
  size_t visible_start;
  bool pairs_may_repeat; /* No next pair is old if its context is known to be new. */
} fm_so_far;

flipmark_status fm_ensure_start(fm_ensure *ensure);
flipmark_status fm_ensure_read_prompt(fm_ensure *ensure, const flipmark_token *ids, size_t count);
/* Takes the position's logits as they are before temperature and cuts. */
void fm_ensure_see(fm_ensure *ensure, const fm_row *row, double asked);
/* May replace the token that was drawn as asked. Returns whether the choice was the price's. */
bool fm_ensure_steer(fm_ensure *ensure, const fm_so_far *so_far, flipmark_token *token);
/* `so_far` already holds the token. */
flipmark_status fm_ensure_push(fm_ensure *ensure, const fm_so_far *so_far, flipmark_token token);
void fm_ensure_cut(fm_ensure *ensure, size_t count);
/* After a cut, the last word may be as it was before a later token changed it. This needs no memory
 * that the tally did not have. */
flipmark_status fm_ensure_recount(fm_ensure *ensure, const fm_so_far *so_far);
void fm_ensure_report(const fm_ensure *ensure, flipmark_receipt *receipt);
