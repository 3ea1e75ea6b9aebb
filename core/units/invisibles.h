/* Where an invisible character is honest. */
#pragma once

#include "base.h"

/* Whether a script spells with this invisible character between these two. */
bool fm_script_uses(uint32_t invisible, uint32_t before, uint32_t after);
/* Whether it selects or joins glyphs there, as in an emoji. `before` may be invisible too. */
bool fm_glyph_uses(uint32_t invisible, uint32_t before, uint32_t after);
