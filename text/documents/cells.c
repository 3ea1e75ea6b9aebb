#include "cells.h"

#include <stdio.h>
#include <strings.h>

void workbook_start_sheet(workbook *self, const char *name) {
  snprintf(self->sheet, sizeof self->sheet, "%s", name);
  self->field_column = 0;
}

static void write_place(const workbook *self, size_t row, size_t column, char *place) {
  char letters[16], *first = letters + sizeof letters - 1;
  for (*first = '\0'; column; column = (column - 1) / 26)
    *--first = (char)('A' + (column - 1) % 26);
  snprintf(place, sizeof self->longest_place, ":%s!%s%zu", self->sheet, first, row);
}

void workbook_add_cell(workbook *self, size_t row, size_t column, const char *text, size_t length) {
  const char *field = self->in->job->options->field;
  char place[sizeof self->longest_place];
  if (!length) return;
  if (field && !self->field_column && !strcasecmp(text, field)) {
    self->field_column = column;
    self->has_field = true;
  } else if (field ? column == self->field_column : length >= LONG_CELL) {
    /* Any number of cells may share one string, so each pays for it. */
    if (!reading_spend(self->in->job, length)) return;
    self->long_cells++;
    write_place(self, row, column, place);
    deliver_text(self->in, place, text, length, NULL, 0);
  } else if (!field) {
    self->short_cells++;
    if (length <= strlen(self->longest)) return;
    memcpy(self->longest, text, length + 1);
    write_place(self, row, column, self->longest_place);
  }
}

const char *workbook_finish(workbook *self) {
  input *in = self->in;
  const char *field = in->job->options->field;
  if (field && !self->has_field)
    deliver_error(in, "", "no column is named '%s'; name another, or leave --field out", field);
  if (field) return NULL;
  if (!self->long_cells && !self->short_cells) return NO_TEXT;
  /* So that a workbook of short cells has a verdict too. */
  if (!self->long_cells) {
    deliver_text(in, self->longest_place, self->longest, strlen(self->longest), NULL, 0);
    self->short_cells--;
  }
  if (self->short_cells)
    deliver_skip(in, "",
                 "%zu of its cells hold under %d bytes; name a column with --field to test them",
                 self->short_cells, LONG_CELL);
  return NULL;
}
