/* Excel's workbooks (ECMA-376, SpreadsheetML). */
#include "../cells.h"
#include "../package.h"

typedef struct {
  package *zip;
  link_list links;
  workbook book;
  byte_buffer strings, starts; /* The shared strings, each with a NUL, and their offsets. */
  byte_buffer value;
  size_t row, column;
  bool in_value, is_shared;
  const char *fault;
} sheet_reader;

/* Excel writes a control character as _x000D_. A carriage return before a newline is dropped. */
static void add_unescaped(byte_buffer *out, const char *text) {
  for (const char *escape; (escape = strstr(text, "_x"));) {
    bool is_escape = strspn(escape + 2, "0123456789ABCDEFabcdef") == 4 && escape[6] == '_';
    buffer_add(out, text, (size_t)(escape - text) + (is_escape ? 0 : 2));
    text = escape + (is_escape ? 7 : 2);
    uint32_t code = is_escape ? (uint32_t)strtoul(escape + 2, NULL, 16) : 0;
    if (code && (code != '\r' || *text != '\n')) buffer_add_code(out, code);
  }
  buffer_add_string(out, text);
}

static void read_reference(sheet_reader *self, const char *reference) {
  size_t column = 0;
  for (int i = 0; i < 4 && *reference >= 'A' && *reference <= 'Z'; i++)
    column = 26 * column + (size_t)(*reference++ - 'A' + 1);
  self->column = column ? column : self->column + 1;
}

static bool open_element(void *context, const char *name, attributes given) {
  sheet_reader *self = context;
  if (is(name, "c")) {
    const char *type = attribute(given, "t");
    read_reference(self, attribute(given, "r"));
    self->is_shared = is(type, "s");
    return self->is_shared || is(type, "inlineStr") || is(type, "str");
  }
  if (is(name, "row")) {
    self->row = attribute_number(given, "r", (unsigned)self->row + 1);
    self->column = 0;
  }
  self->in_value = is(name, "t") || is(name, "v");
  return !is(name, "rPh") && !is(name, "extLst"); /* The first is a guide to pronunciation. */
}

static void finish_cell(sheet_reader *self) {
  if (self->is_shared) {
    size_t index = strtoul(buffer_string(&self->value), NULL, 10), bounds[2];
    if (!self->value.length) return;
    if (index >= self->starts.length / sizeof *bounds - 1) {
      self->fault = DAMAGED_FILE;
      return;
    }
    memcpy(bounds, self->starts.bytes + index * sizeof *bounds, sizeof bounds);
    workbook_add_cell(&self->book, self->row, self->column, self->strings.bytes + bounds[0],
                      bounds[1] - bounds[0] - 1);
    return;
  }
  byte_buffer text = {0};
  add_unescaped(&text, buffer_string(&self->value));
  if (text.failed)
    self->fault = NO_MEMORY;
  else
    workbook_add_cell(&self->book, self->row, self->column, text.bytes, text.length);
  buffer_free(&text);
}

static void close_element(void *context, const char *name) {
  sheet_reader *self = context;
  self->in_value = false;
  if (!is(name, "c") && !is(name, "si")) return;
  if (self->value.failed || self->strings.failed || self->starts.failed) self->fault = NO_MEMORY;
  if (self->fault) return;
  if (is(name, "c")) {
    finish_cell(self);
  } else {
    add_unescaped(&self->strings, buffer_string(&self->value));
    buffer_add(&self->strings, "", 1);
    buffer_add(&self->starts, &self->strings.length, sizeof self->strings.length);
  }
  buffer_cut(&self->value, 0);
}

static void on_text(void *context, const char *text, size_t length) {
  sheet_reader *self = context;
  if (self->value.length > MOST_TEXT)
    self->fault = PACKED_TEXT_TOO_LONG;
  else if (self->in_value)
    buffer_add(&self->value, text, length);
}

static void read_part(sheet_reader *self, const part_link *link) {
  static const xml_handlers handlers = {open_element, close_element, on_text};
  const char *fault =
      link ? package_read_xml(self->zip, link->part, &handlers, self) : DAMAGED_FILE;
  if (fault) self->fault = fault;
}

static bool open_listing(void *context, const char *name, attributes given) {
  sheet_reader *self = context;
  if (!is(name, "sheet") || self->fault) return true;
  workbook_start_sheet(&self->book, attribute(given, "name"));
  self->row = 0;
  if (*attribute(given, ":id")) read_part(self, links_find(&self->links, attribute(given, ":id")));
  return true;
}

static const char *read_xlsx(package *zip) {
  sheet_reader self = {.zip = zip, .book.in = zip->in};
  buffer_add(&self.starts, &(size_t){0}, sizeof(size_t));
  const char *fault = links_read(&self.links, zip, zip->main_part.bytes);
  for (size_t i = 0; i < self.links.count && !fault; i++)
    if (is(self.links.links[i].type, "sharedStrings") && package_has(zip, self.links.links[i].part))
      read_part(&self, &self.links.links[i]);
  if (!fault)
    fault =
        package_read_xml(zip, zip->main_part.bytes, &(xml_handlers){.open = open_listing}, &self);
  if (!fault) fault = self.fault ? self.fault : workbook_finish(&self.book);
  links_free(&self.links);
  buffer_free(&self.strings);
  buffer_free(&self.starts);
  buffer_free(&self.value);
  return fault;
}

static bool claims_xlsx(package *zip) {
  const char *part = buffer_string(&zip->main_part);
  return starts_with(part, "xl/") && has_extension(part, "xml");
}

const format xlsx_format = {.claims = claims_xlsx, .read_package = read_xlsx};
