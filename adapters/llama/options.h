/* Checks a key against a sampler's options before any model is loaded. */
#pragma once

#include <flipmark.h>

/* Returns NULL, or why they do not go together. */
const char *options_check(const flipmark_key *key, const flipmark_sampler_options *options);
