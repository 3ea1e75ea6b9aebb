/* The common split patterns, matched by hand. */
#pragma once

#include "split.h"

/* SPLIT_PATTERN if it is none of them. */
split_kind pattern_kind(const char *pattern);
/* Like split_some. */
size_t pattern_split(split_kind kind, slice text, uint32_t *cuts);
