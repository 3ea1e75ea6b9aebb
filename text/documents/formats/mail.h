#pragma once

#include <stddef.h>

/* The length of the field's name, or 0 if the line is no header. */
size_t mail_field_name(const char *line);
