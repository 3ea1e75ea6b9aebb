#include "buffer.h"
#include "common.h"
#include "content.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void buffer_add(byte_buffer *self, const void *bytes, size_t count) {
  if (self->failed) return;
  if ((!self->bytes || self->length + count >= self->capacity) &&
      !text_grow(&self->bytes, &self->capacity, self->length + count + 32, 1)) {
    self->failed = true;
    return;
  }
  if (count) memcpy(self->bytes + self->length, bytes, count);
  self->bytes[self->length += count] = '\0';
}

void buffer_add_string(byte_buffer *self, const char *string) {
  buffer_add(self, string, strlen(string));
}

void buffer_add_code(byte_buffer *self, uint32_t code) {
  static const uint8_t leads[] = {0, 0, 0xC0, 0xE0, 0xF0};
  if (code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) code = 0xFFFD;
  size_t width = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  uint8_t bytes[4];
  for (size_t i = width; --i; code >>= 6) bytes[i] = 0x80 | (code & 0x3F);
  bytes[0] = (uint8_t)(leads[width] | code);
  buffer_add(self, bytes, width);
}

void buffer_add_printable(byte_buffer *self, const char *string) {
  while (*string) {
    size_t width = 0;
    while (string[width] >= ' ' && string[width] < 0x7F) width++;
    uint32_t code = 0xA0;
    if (!width) width = next_code(string, &code);
    if (width && code >= 0xA0) {
      buffer_add(self, string, width);
      string += width;
    } else {
      char spelled[5];
      buffer_add(self, spelled, (size_t)snprintf(spelled, 5, "\\x%02x", (uint8_t)*string++));
    }
  }
}

void buffer_cut(byte_buffer *self, size_t length) {
  if (length < self->length) self->bytes[self->length = length] = '\0';
}

void buffer_free(byte_buffer *self) {
  free(self->bytes);
  *self = (byte_buffer){0};
}
