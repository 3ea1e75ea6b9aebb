/* Vocabularies for the toy model. */
#pragma once

#include "toy_model.h"

/* Spellings that start with "<|" are controls. */
flipmark_vocabulary *vocabulary_of(const char *const *spellings, size_t count);
/* Each id below `words` is a word of three letters or more, after a space. `others` follow. */
flipmark_vocabulary *toy_vocabulary(size_t words, const char *const *others, size_t other_count);
