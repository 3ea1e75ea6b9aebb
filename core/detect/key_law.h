/* What a key's settings mean to a detector. */
#pragma once

#include "key/key.h"
#include "simd/backend.h"
#include "stats/law.h"

fm_law fm_law_of(const flipmark_key *key);
fm_scoring fm_scoring_of(const flipmark_key *key, uint32_t variant);
