/* Split patterns, matched by hand, that leave gaps between their matches. */
#pragma once

#include "split.h"

/* Like split_some. */
size_t gapped_split(split_kind kind, slice text, uint32_t *cuts);
