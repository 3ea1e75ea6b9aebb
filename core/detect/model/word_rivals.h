/* A model's reading of tokens, turned into one of words. A word's rivals are the other stems that
 * could have stood in its place, at the token that settled its own. */
#pragma once

#include "detect/model/races.h"

/* Gives each of the text's words the race that decided it, if a token's did. Its keyed rivals
 * differ from each other and from the word's stem, whatever the model and its spellings. */
void fm_list_word_rivals(const flipmark_reading *reading, const flipmark_vocabulary *spellings,
                         const uint32_t *words, size_t count, fm_contest *races);
