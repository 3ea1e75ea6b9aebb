/* Picks a workbook's texts: each long cell, or those under the header that --field names. */
#pragma once

#include "input.h"

/* A shorter cell has too few tokens to show a mark. */
enum { LONG_CELL = 100 };

/* It starts as zeros, with its input. */
typedef struct {
  input *in;
  char sheet[256];
  size_t field_column; /* 0 until this sheet's header is found. */
  bool has_field;
  size_t long_cells, short_cells;
  char longest[LONG_CELL], longest_place[300];
} workbook;

void workbook_start_sheet(workbook *self, const char *name);
/* Rows and columns count from 1. A NUL follows the text. */
void workbook_add_cell(workbook *self, size_t row, size_t column, const char *text, size_t length);
/* Accounts for the cells that were left out. Returns NULL or a fault. */
const char *workbook_finish(workbook *self);
