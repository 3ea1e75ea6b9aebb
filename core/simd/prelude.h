/* What the body includes. It comes before a back end's target pragma, which must not reach it. */
#pragma once

#include "simd/backend.h"
#include "units/letters.h"
#include "units/words.h"

#include <float.h>
#include <math.h>
#include <string.h>
