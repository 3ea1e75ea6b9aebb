/* What the core exports to flipmark's other libraries. It is not installed, and may change. */
#pragma once

#include <flipmark.h>

/* Makes this the calling thread's flipmark_last_error. It keeps errno. */
FLIPMARK_API void flipmark_layer_set_error(const char *message);
