/* The common split patterns, matched by hand. */
#pragma once

#include "split.h"

/* Like split_some. */
size_t pattern_split(split_kind kind, slice text, uint32_t *cuts);
