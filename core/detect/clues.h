/* Where a token most likely shows a seeded block's mark, guessed from the text around it. A wrong
 * guess costs power, never validity. The figures were fitted to SmolLM2's chat answers. */
#pragma once

#include "detect/blocks.h"

/* Whether the race's token is worth a hash. It keeps count of the tokens since a rare one. */
bool fm_own_clue(const fm_seeded_text *text, size_t position, size_t *since_rare, fm_clue *clue);
/* A very unlikely token mostly leads its group, and its own word then says nothing. */
void fm_leader_clue(const fm_seeded_text *text, size_t position, fm_clue *clue);
bool fm_digits_clue(const fm_seeded_text *text, size_t position, fm_clue *clue);
