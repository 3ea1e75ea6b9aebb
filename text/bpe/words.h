/* Words become ids, through a cache of those seen before. */
#pragma once

#include "vocabulary.h"

typedef struct word_encoder word_encoder;

/* NULL if memory ran out. */
word_encoder *words_new(const vocabulary *tokens);
/* Appends the ids of `count` words of the text. Word i lies from cuts[i] to cuts[i + 1]. False if
 * memory ran out. */
bool words_encode(word_encoder *self, slice text, const uint32_t *cuts, size_t count,
                  number_array *ids);
void words_free(word_encoder *self);
