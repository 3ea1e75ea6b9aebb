/* A sampler whose logits lie on a device. Either the device draws by itself and the sampler hears
 * of it later, or the sampler chooses from a shortlist that the device makes of each row. */
#pragma once

#include "cuda/plan.h"
#include "sample/sampler.h"

/* Accepts a token that the device drew by itself, with what it found of that draw. */
flipmark_status fm_sampler_replay(flipmark_sampler *sampler, flipmark_token token, double surprisal,
                                  bool marked);

/* Plans the next position, and the one after each of `count` drafts. The caller sets each plan's
 * `row` and `min_p_first`. The key must be one that the kernel knows. */
flipmark_status fm_shortlist_plan(flipmark_sampler *sampler, const flipmark_token *drafts,
                                  size_t count, fm_plan *plans);
/* Does what flipmark_sampler_choose would do with the whole row, since noise goes by a token's id.
 * Where the list is not enough for that, it changes nothing and gives the token -1. */
flipmark_status fm_shortlist_choose(flipmark_sampler *sampler, const fm_plan *plan,
                                    const fm_shortlist *list, flipmark_token *token);
