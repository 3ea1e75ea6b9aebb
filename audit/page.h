/* Text that grows in a fixed buffer, and is the same in every locale. */
#pragma once

#include <stddef.h>

typedef struct {
  char *text;
  size_t size, length;
} audit_page;

__attribute__((format(printf, 2, 3))) void audit_print(audit_page *page, const char *format, ...);
