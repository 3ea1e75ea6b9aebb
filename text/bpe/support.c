#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

uint64_t slice_hash(slice text) {
  uint64_t hash = text.length, word = 0;
  if (text.length >= 8) {
    for (size_t at = 0; at + 8 < text.length; at += 8) {
      memcpy(&word, text.bytes + at, 8);
      hash = mix(hash, word);
    }
    memcpy(&word, text.bytes + text.length - 8, 8);
  } else if (text.length >= 4) {
    uint32_t head, tail;
    memcpy(&head, text.bytes, 4);
    memcpy(&tail, text.bytes + text.length - 4, 4);
    word = (uint64_t)head << 32 | tail;
  } else if (text.length) {
    word = text.bytes[0] | text.bytes[text.length / 2] << 8 | text.bytes[text.length - 1] << 16;
  }
  return mix(hash, word);
}

void *table_new(size_t size) {
  void *table = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (table == MAP_FAILED) return NULL;
#ifdef MADV_HUGEPAGE
  madvise(table, size, MADV_HUGEPAGE);
#endif
  return table;
}

void table_free(void *table, size_t size) {
  if (table) munmap(table, size);
}

bool array_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
  size_t enough = needed + needed / 2 + 16;
  if (needed > SIZE_MAX / 4 / item_size) return false;
  void *memory;
  memcpy(&memory, items, sizeof memory);
  void *grown = realloc(memory, enough * item_size);
  if (!grown) return false;
  memcpy(items, &grown, sizeof grown);
  *capacity = enough;
  return true;
}

bool append(byte_array *array, slice text) {
  if (!text.length) return true;
  if (!RESERVE(*array, text.length)) return false;
  memcpy(array->items + array->count, text.bytes, text.length);
  array->count += text.length;
  return true;
}

void set_message(char error[TOKENIZER_ERROR_SIZE], const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(error, TOKENIZER_ERROR_SIZE, format, values);
  va_end(values);
  /* Messages quote files, whose control characters must not reach a terminal. */
  for (uint8_t *at = (uint8_t *)error; *at; at++) {
    if (at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0) at[0] = at[1] = '?';
    if (*at < ' ' || *at == 0x7F) *at = '?';
  }
}
