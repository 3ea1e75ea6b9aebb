#include "allocate.h"
#include "output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void *must_have(void *allocated) {
  if (!allocated) exit(fail("out of memory; use fewer threads, or split the longest text"));
  return allocated;
}

void *copy_of(const void *bytes, size_t count) {
  char *copy = must_have(malloc(count + 1));
  if (count) memcpy(copy, bytes, count);
  copy[count] = '\0';
  return copy;
}

void *make_room(void *items, size_t *capacity, size_t count, size_t item_size) {
  if (items && count <= *capacity) return items;
  *capacity = count + count / 2 + 1;
  return must_have(realloc(items, *capacity * item_size));
}

char *formatted(const char *format, ...) {
  va_list values;
  va_start(values, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, values) + 1;
  va_end(values);
  char *text = must_have(malloc(size));
  va_start(values, format);
  vsnprintf(text, size, format, values);
  va_end(values);
  return text;
}
