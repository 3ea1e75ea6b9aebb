#include "units/traits.h"

#include <string.h>

/* It serves the characters after the first too, with a first byte that is higher by as much. */
typedef struct {
  uint32_t first;
  char form[FM_LONGEST_PLAIN_FORM + 1];
} plain_form;

typedef struct {
  uint32_t first;
  uint16_t twins[FM_NUMERALS];
} twin_row;

#include "units/tables/traits.inc"

/* The last row that does not start after the character. Each row starts with its first one. */
static const void *find_row(const void *rows, size_t count, size_t size, uint32_t code) {
  const char *row = rows;
  for (; count > 1; count -= count / 2) {
    uint32_t first;
    memcpy(&first, row + count / 2 * size, sizeof first);
    if (first <= code) row += count / 2 * size;
  }
  return row;
}

size_t fm_plain_form(uint32_t code, char form[FM_LONGEST_PLAIN_FORM]) {
  const plain_form *row = find_row(plain_forms, COUNT_OF(plain_forms), sizeof *row, code);
  memcpy(form, row->form, FM_LONGEST_PLAIN_FORM);
  form[0] = (char)(form[0] + (int)(code - row->first));
  return strlen(row->form);
}

uint32_t fm_twin_in(fm_sort alphabet, uint32_t code) {
  const twin_row *row = find_row(twin_rows, COUNT_OF(twin_rows), sizeof *row, code);
  return row->twins[alphabet - FM_LATIN];
}
