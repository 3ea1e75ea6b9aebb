/* The options that `generate` and `wrap` share. */
#pragma once

#include "command.h"

#include <flipmark.h>

/* Loads --key if it was given, sets the payload and `ensure`, and checks that these settings and
 * --reasoning-end can be used. On failure it prints why. The key is the caller's either way. */
bool marking_prepare(const arguments *given, flipmark_sampler_options *options, flipmark_key **key);
