/* OpenDocument's spreadsheets. A cell that is repeated is read once. */
#include "../cells.h"
#include "opendocument.h"

typedef struct {
  workbook book;
  prose cell;
  size_t row, column, rows_in_hand, columns_in_hand, paragraphs;
  bool in_paragraph;
  const char *fault;
} sheet_reader;

static bool open_element(void *context, const char *name, attributes given) {
  sheet_reader *self = context;
  if (is(name, "table-cell") || is(name, "covered-table-cell")) {
    self->column += self->columns_in_hand;
    self->columns_in_hand = attribute_number(given, "number-columns-repeated", 1);
    self->paragraphs = 0;
    return !is_among(attribute(given, "value-type"), "float percentage currency date time boolean");
  }
  if (is(name, "table-row")) {
    self->row += self->rows_in_hand;
    self->rows_in_hand = attribute_number(given, "number-rows-repeated", 1);
    self->column = 0;
    self->columns_in_hand = 1;
  } else if (is(name, "table")) {
    workbook_start_sheet(&self->book, attribute(given, "name"));
    self->row = 0;
    self->rows_in_hand = 1;
  } else if (is(name, "p")) {
    if (self->paragraphs++) prose_add(&self->cell, "\n", 1);
    self->in_paragraph = true;
  }
  return !opendocument_add_space(&self->cell, name, given) &&
         !is_among(name, "tracked-changes annotation shapes content-validations automatic-styles");
}

static void close_element(void *context, const char *name) {
  sheet_reader *self = context;
  const byte_buffer *text = &self->cell.body.text;
  if (is(name, "p")) self->in_paragraph = false;
  if (!is(name, "table-cell") && !is(name, "covered-table-cell")) return;
  if (self->cell.fault || text->failed)
    self->fault = text->failed ? NO_MEMORY : self->cell.fault;
  else
    workbook_add_cell(&self->book, self->row, self->column, text->bytes, text->length);
  prose_free(&self->cell);
  self->cell = (prose){0};
}

/* Spreadsheet programs keep a cell's white space as it is. */
static void on_text(void *context, const char *text, size_t length) {
  sheet_reader *self = context;
  if (self->in_paragraph) prose_add(&self->cell, text, length);
}

static const char *read_ods(package *zip) {
  sheet_reader self = {.book.in = zip->in};
  const char *fault = opendocument_read(
      zip, "content.xml", &(xml_handlers){open_element, close_element, on_text}, &self);
  prose_free(&self.cell);
  if (fault || self.fault) return fault ? fault : self.fault;
  return workbook_finish(&self.book);
}

static bool claims_ods(package *zip) {
  return starts_with(zip->media_type, OPENDOCUMENT "spreadsheet");
}

const format ods_format = {.claims = claims_ods, .read_package = read_ods};
