#pragma once

#include "base.h"

/* Whether a name is a bare run of hex digits, as a short secret would be. */
bool fm_is_only_digits(const char *text);
/* Whether the text holds a run of this secret's hex digits. */
bool fm_quotes_secret(const char *text, const char *secret);
