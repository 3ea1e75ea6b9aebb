/* The stretches that two forms of a text have in common. A score depends only on its token and
 * context, so inside one it need not be worked out again. */
#pragma once

#include "base.h"

typedef struct {
  const flipmark_token *old_ids, *new_ids;
  size_t old_count, new_count;
  size_t old_start, new_start, length; /* The stretch that was found last. Start with zeros. */
} fm_overlap;

/* Finds the next stretch of the new ids that the old ones have too. It may miss some, and takes
 * linear time in all. */
bool fm_overlap_next(fm_overlap *overlap);
