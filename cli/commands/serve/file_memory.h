/* Bounds the memory that all uploads, and the texts read from them, hold at once. */
#pragma once

#include "reply.h"

/* Adds to what one request has `held`. The reply's status is 0 if there was room. */
reply file_memory_take(size_t *held, size_t bytes);
void file_memory_give_back(size_t held);
