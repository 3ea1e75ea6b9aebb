/* Places at which a span may start or end: never inside a word, a number or an accented letter. In
 * a script with no spaces, each letter is a word. */
#pragma once

#include "base.h"

/* The nearest such place at or after the byte `offset` of a UTF-8 text, for a span's start. */
size_t fm_word_edge_after(const char *text, size_t length, size_t offset);
/* The nearest at or before it, for a span's end. */
size_t fm_word_edge_before(const char *text, size_t length, size_t offset);
