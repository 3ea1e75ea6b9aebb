/* A tokenizer's finished tables as one block of bytes, which loads far faster than its file. */
#pragma once

#include "support.h"

/* `origin` names the file, in a way that changes whenever it does. False if memory ran out, or if
 * the tokenizer has a pattern that the host compiled. */
bool image_make(const tokenizer *source, slice origin, byte_array *image);
/* A number that differs for another origin or build. */
uint64_t image_stamp(slice origin);
/* False if it is damaged, or from another origin or build. It reads every byte. */
bool image_is_sound(slice image, slice origin);
/* `image` is a sound one in a private mapping, which is the tokenizer's from then on. */
tokenizer *image_open(void *image, size_t size);
