#include "common.h"
#include "../core/layers.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void text_set_error(const char *format, ...) {
  int cause = errno;
  char message[8192]; /* The core hides secrets before it cuts a message short. */
  va_list values;
  va_start(values, format);
  vsnprintf(message, sizeof message, format, values);
  va_end(values);
  errno = cause;
  flipmark_layer_set_error(message);
}

char *text_format(const char *format, ...) {
  va_list values;
  va_start(values, format);
  int length = vsnprintf(NULL, 0, format, values);
  va_end(values);
  char *text = length < 0 ? NULL : malloc((size_t)length + 1);
  if (!text) return NULL;
  va_start(values, format);
  vsnprintf(text, (size_t)length + 1, format, values);
  va_end(values);
  return text;
}

void *text_copy(const void *bytes, size_t count) {
  char *copy = malloc(count + 1);
  if (!copy) return NULL;
  if (count) memcpy(copy, bytes, count);
  copy[count] = '\0';
  return copy;
}

bool text_grow(void *items, size_t *capacity, size_t count, size_t item_size) {
  void *array;
  memcpy(&array, items, sizeof array);
  if (array && count <= *capacity) return true;
  size_t wanted = count + count / 2 + 1, bytes;
  if (wanted < count || __builtin_mul_overflow(wanted, item_size, &bytes)) return false;
  void *grown = realloc(array, bytes);
  if (!grown) return false;
  memcpy(items, &grown, sizeof grown);
  *capacity = wanted;
  return true;
}

void text_wipe(void *secret, size_t count) {
  memset(secret, 0, count);
  __asm__ volatile("" : : "r"(secret) : "memory");
}

bool text_adopt(void *own, size_t size, const void *given) {
  size_t stated = given ? *(const size_t *)given : size;
  if (stated < sizeof stated || stated > size) return false;
  memset(own, 0, size);
  if (given) memcpy(own, given, stated);
  memcpy(own, &size, sizeof size);
  return true;
}
