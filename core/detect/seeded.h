/* The test of seeded blocks: a gambler bets on every seed, and p is 1 over the greatest wealth. */
#pragma once

#include "detect/blocks.h"

/* `blocks` gets those that are notable, or pay for their seeds. */
flipmark_status fm_test_seeded(const fm_seeded_text *text, fm_buffer *scratch, fm_blocks *blocks,
                               double *ln_p);
