#pragma once

#include "key/key.h"

/* Refuses settings that are out of range, or under which the key would leave no mark. */
flipmark_status fm_check_sampler_options(const flipmark_key *key,
                                         const flipmark_sampler_options *options);
