#include "units/letters.h"

#include "units/tables/letters.inc"
