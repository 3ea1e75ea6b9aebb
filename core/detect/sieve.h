/* A quick look at every seed of a text, which lets through those worth scoring in full. */
#pragma once

#include "detect/blocks.h"

/* Lists them as blocks with no end or evidence, in no order. */
flipmark_status fm_sieve_seeds(const fm_seeded_text *text, fm_buffer *scratch, fm_blocks *passed);
