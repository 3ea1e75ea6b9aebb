#pragma once

#include <stddef.h>

/* The text, which must be UTF-8, as a JSON string to free. NULL if memory ran out. */
char *json_string_of(const char *text, size_t length);
