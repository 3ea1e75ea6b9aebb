/* Recognizing a split pattern, however its model spells it. */
#pragma once

#include "split.h"

/* SPLIT_PATTERN if none that is matched by hand means the same. */
split_kind pattern_kind(const char *pattern);
/* The pattern itself, or one of the same meaning in syntax that every host reads alike. */
const char *pattern_for_host(const char *pattern);
