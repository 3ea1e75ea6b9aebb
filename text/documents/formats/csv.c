/* One column of a table that commas, semicolons, tabs or bars separate. */
#include "../cells.h"
#include "common.h"
#include "csv_cursor.h"

#include <strings.h>

enum { MOST_TITLE_ROWS = 20, SAMPLE_ROWS = 200, SAMPLE_BYTES = 1 << 20 };
static const char SEPARATORS[] = "\t;|,";
#define NO_COLUMN SIZE_MAX

typedef struct {
  int separator;
  size_t column, prompt_column;
  size_t width;    /* Up to the header's last named column. */
  bool is_guessed; /* No column has the name, and this one has the long texts. */
} csv_layout;

typedef struct {
  size_t count, filled; /* Its cells, and those up to the last that is not blank. */
  csv_cell wanted, prompt;
  size_t long_column, long_columns; /* Long cells, but for those two. */
} record;

static record read_cells(csv_cursor *at, const csv_layout *layout) {
  record row = {0};
  for (csv_cell each = {0}; !each.last; row.count++) {
    each = csv_next_cell(at);
    if (row.count == layout->column) {
      row.wanted = each;
    } else if (row.count == layout->prompt_column) {
      row.prompt = each;
    } else if (each.end - each.start >= LONG_CELL) {
      row.long_column = row.count;
      row.long_columns++;
    }
    each = csv_trimmed(at, each);
    if (each.end > each.start) row.filled = row.count + 1;
  }
  return row;
}

static record read_record(csv_cursor *at, const csv_layout *layout) {
  csv_cursor start = *at;
  start.problem = at->problem = NULL;
  record row = read_cells(at, layout);
  if (!csv_has_stray_quote(start, at, layout->width)) return row;
  *at = start;
  at->ignores_quotes = true;
  row = read_cells(at, layout);
  at->ignores_quotes = false;
  return row;
}

static void consume(input *in, const csv_cursor *at) {
  stream_skip(in->stream, at->offset);
  in->lines += at->lines;
}

/* ---- The header ---- */

static bool spells(const csv_cursor *at, csv_cell name, const char *word) {
  return name.end - name.start == strlen(word) &&
         !strncasecmp(at->stream->next + name.start, word, strlen(word));
}

/* Reads one record as a header, and returns how many of its cells name the field. */
static size_t try_header(csv_cursor *at, const char *field, csv_layout *layout) {
  size_t matches = 0, count = 0;
  *layout = (csv_layout){.column = NO_COLUMN, .prompt_column = NO_COLUMN};
  for (csv_cell name = {0}; !name.last; count++) {
    name = csv_trimmed(at, csv_next_cell(at));
    if (name.end > name.start) layout->width = count + 1;
    if (spells(at, name, field)) {
      layout->column = count;
      matches++;
    } else if (spells(at, name, "prompt")) {
      layout->prompt_column = count;
    }
  }
  layout->separator = count > 1 ? at->separator : NO_SEPARATOR;
  return at->problem ? 0 : matches;
}

/* Skips to the end of the header that names the field, which a title may precede. */
static size_t find_named_column(input *in, const char *field, csv_layout *layout) {
  size_t widest_title[sizeof SEPARATORS] = {0};
  csv_cursor start = {.stream = in->stream}, at = start;
  for (int titles = 0; titles <= MOST_TITLE_ROWS; titles++, start = at) {
    for (size_t i = 0; SEPARATORS[i]; i++) {
      at = start;
      at.separator = (uint8_t)SEPARATORS[i];
      at.problem = NULL;
      size_t matches = try_header(&at, field, layout);
      /* Under a row as wide as itself, this is data that happens to spell the field. */
      if (layout->width > 1 && layout->width <= widest_title[i]) continue;
      widest_title[i] = layout->width > widest_title[i] ? layout->width : widest_title[i];
      if (matches) consume(in, &at);
      if (matches) return matches;
    }
  }
  return 0;
}

typedef struct {
  csv_layout layout;
  csv_cursor start; /* Of the first row under the header. */
  size_t titles, fitting, misfitting;
  bool has_several;
} guess;

static void sample_rows(guess *self) {
  csv_cursor at = self->start;
  for (int rows = 0; rows < SAMPLE_ROWS && at.offset < SAMPLE_BYTES && !csv_at_end(&at); rows++) {
    record row = read_record(&at, &self->layout);
    bool fits = !at.problem && row.count >= self->layout.width && row.filled <= self->layout.width;
    if (row.filled) ++*(fits ? &self->fitting : &self->misfitting);
    if (!fits || !row.long_columns) continue;
    self->has_several |= row.long_columns > 1 || self->layout.column != NO_COLUMN;
    self->layout.column = row.long_column;
  }
}

/* The header is the first record with `fewest` cells or more. One with a long cell is a row. */
static guess try_separator(input *in, int separator, size_t fewest) {
  guess self = {.start = {.stream = in->stream, .separator = separator}};
  const csv_layout unknown = {.column = NO_COLUMN, .prompt_column = NO_COLUMN};
  for (; self.titles <= MOST_TITLE_ROWS; self.titles++) {
    csv_cursor after = self.start, header = self.start;
    record first = read_cells(&after, &unknown);
    if (first.filled < fewest || !first.long_columns) self.start = after;
    if (first.filled < fewest) continue;
    try_header(&header, "", &self.layout);
    self.layout.column = NO_COLUMN;
    if (!in->job->options->with_prompts) self.layout.prompt_column = NO_COLUMN;
    self.layout.is_guessed = true;
    sample_rows(&self);
    /* One line of prose has no other row to bear out its commas. */
    if (first.long_columns && self.fitting < 2 && fewest > 1) self.fitting = 0;
    break;
  }
  return self;
}

/* The share of the records that it explains. */
static double merit_of(const guess *self) {
  if (self->fitting <= self->misfitting) return 0;
  return (double)self->fitting / (double)(self->titles + self->fitting + self->misfitting);
}

static const char *find_long_column(input *in, csv_layout *layout) {
  guess best = {.layout.column = NO_COLUMN};
  for (const char *separator = SEPARATORS; *separator; separator++) {
    guess each = try_separator(in, *separator, 2);
    if (merit_of(&each) > merit_of(&best)) best = each;
  }
  if (!best.fitting && strcspn(in->stream->next, SEPARATORS) >= strcspn(in->stream->next, "\r\n"))
    best = try_separator(in, NO_SEPARATOR, 1);
  if (!best.fitting && *in->stream->next == '"') best = try_separator(in, NO_SEPARATOR, 1);
  if (best.has_several) return "several hold long texts";
  if (best.layout.column == NO_COLUMN || best.fitting <= best.misfitting)
    return "none holds long texts";
  *layout = best.layout;
  consume(in, &best.start);
  return NULL;
}

static bool read_header(input *in) {
  const char *field = in->job->options->field, *name = field ? field : "text", *reason = NULL;
  csv_layout *layout = in->state = malloc(sizeof *layout);
  if (!layout) return deliver_fault(in, NO_MEMORY);
  if (!in->stream->available) return false;
  if (memchr(in->stream->next, '\0', least(in->stream->available, 64)))
    return deliver_fault(in, HOLDS_NUL);
  size_t matches = find_named_column(in, name, layout);
  if (matches > 1) return deliver_error(in, "", "two columns are named '%s'; rename one", name);
  if (!in->job->options->with_prompts) layout->prompt_column = NO_COLUMN;
  if (matches || (!field && !(reason = find_long_column(in, layout)))) return true;
  if (in->stream->problem) return deliver_fault(in, in->stream->problem);
  return deliver_error(in, "", "no column is named '%s'%s%s; name the column of texts with --field",
                       name, reason ? ", and " : "", reason ? reason : "");
}

/* ---- Rows ---- */

static char *text_of(const csv_cursor *at, csv_cell wanted, size_t *length) {
  size_t size = wanted.end - wanted.start;
  char *text = text_copy(at->stream->next + wanted.start, size);
  const char *quote = text && wanted.quoted ? memchr(text, '"', size) : NULL;
  *length = quote ? (size_t)(quote - text) : size;
  if (!quote) return text;
  for (size_t i = *length; i < size; i += 1 + (text[i] == '"')) text[(*length)++] = text[i];
  text[*length] = '\0';
  return text;
}

static void deliver_row(input *in, const char *place, const csv_cursor *at, const record *row) {
  const char *bytes = at->stream->next;
  if (!is_utf8(bytes + row->wanted.start, row->wanted.end - row->wanted.start) ||
      !is_utf8(bytes + row->prompt.start, row->prompt.end - row->prompt.start)) {
    deliver_error(in, place, "%s", NOT_UTF8);
    return;
  }
  document_item item = {.kind = ITEM_TEXT};
  if (!row->prompt.end || (item.prompt = text_of(at, row->prompt, &(size_t){0})))
    item.text = text_of(at, row->wanted, &item.length);
  deliver(in, place, item);
}

static bool read_csv_row(input *in) {
  const csv_layout *layout = in->state;
  if (!layout) return read_header(in);
  csv_cursor at = {.stream = in->stream, .separator = layout->separator};
  if (csv_at_end(&at)) return deliver_unread_rows(in);
  record row = read_record(&at, layout);
  if (in->stream->problem && at.offset == in->stream->available) return deliver_unread_rows(in);
  line_place place = place_of_line(in->lines + 1);
  if (at.problem && at.lines > 1)
    deliver_error(in, place.text, "%s (this row runs to line %zu)", at.problem,
                  in->lines + at.lines);
  else if (at.problem)
    deliver_error(in, place.text, "%s", at.problem);
  else if (row.filled && (row.count < layout->width || row.filled > layout->width))
    deliver_error(in, place.text,
                  "the row has %zu cells and the header %zu; put quotes around any text that holds "
                  "a separator or a line break",
                  row.count, layout->width);
  else if (layout->is_guessed && row.long_columns)
    deliver_error(in, place.text,
                  "column %zu holds a long text too; name the column of texts with --field",
                  row.long_column + 1);
  else if (row.filled)
    deliver_row(in, place.text, &at, &row);
  consume(in, &at);
  return true;
}

static bid bid_csv(input *in) {
  if (has_extension(in->name, "csv tsv")) return BID_NAME;
  char first = in->stream->next[strspn(in->stream->next, BLANKS)];
  bool is_piped = !*in->name && !in->is_listed;
  return is_piped && in->job->options->field && first != '{' && first != '[' ? BID_GUESS : NO_BID;
}

const format csv_format = {
    .name = "csv", .bid = bid_csv, .read = read_csv_row, .in_caller = true, .reads_text = true};
