/* Bytes that grow at their end. Zeros are an empty buffer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ELEMENTS(array) (sizeof(array) / sizeof *(array))

typedef struct {
  char *bytes; /* NULL, or with a NUL after them. */
  size_t length, capacity;
  bool failed; /* Memory ran out, and bytes are missing. It is enough to ask at the end. */
} byte_buffer;

void buffer_add(byte_buffer *self, const void *bytes, size_t count);
void buffer_add_string(byte_buffer *self, const char *string);
/* In UTF-8. What is no character becomes U+FFFD. */
void buffer_add_code(byte_buffer *self, uint32_t code);
/* Spells out bytes that are not UTF-8, and controls, which could forge a line of output. */
void buffer_add_printable(byte_buffer *self, const char *string);
void buffer_cut(byte_buffer *self, size_t length);
void buffer_free(byte_buffer *self);

static inline const char *buffer_string(const byte_buffer *self) {
  return self->bytes ? self->bytes : "";
}

static inline size_t least(size_t a, size_t b) { return a < b ? a : b; }
