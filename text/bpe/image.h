/* A tokenizer's finished tables as one block of bytes, which loads far faster than its file. */
#pragma once

#include "support.h"

/* `origin` names the file, in a way that changes whenever it does. False if memory ran out, or if
 * the tokenizer has a pattern that the host compiled. */
bool image_make(const tokenizer *source, slice origin, byte_array *image);
/* `image` is from table_new, and is the tokenizer's from then on. It stays the caller's if the
 * result is NULL: it is damaged, or from another origin or build. */
tokenizer *image_open(void *image, size_t size, slice origin);
