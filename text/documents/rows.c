#include "rows.h"
#include "allocate.h"
#include "content.h"
#include "csv.h"
#include "json_row.h"
#include "output.h"
#include "walk.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utf8proc.h>

struct row_reader {
  const char *const *paths;
  size_t path_count;
  row_options options;
  iconv_t converter;
  json_parser *parser;
  file_walk walk;
  struct stat output;
  uint64_t earlier_bytes;

  /* The file that is open, if `name` is set. */
  const found_file *file;
  char *name;
  byte_stream stream;
  row_format format;
  csv_layout layout;
  size_t lines;
};

row_reader *rows_open(const char *const *paths, size_t count, const row_options *options) {
  iconv_t converter = options->encoding ? stream_converter(options->encoding) : NULL;
  if (options->encoding && !converter) {
    fail("'%s' is not an encoding; 'iconv -l' lists them", options->encoding);
    return NULL;
  }
  row_reader *reader = must_have(malloc(sizeof *reader));
  *reader = (row_reader){.paths = paths,
                         .path_count = count,
                         .options = *options,
                         .converter = converter,
                         .parser = json_parser_new(),
                         .walk = walk_start(paths, count)};
  fstat(STDOUT_FILENO, &reader->output);
  return reader;
}

/* Spells out bytes that are not UTF-8, and controls, which could forge a line of output. */
static char *printable(const char *path) {
  char *name = must_have(malloc(4 * strlen(path) + 1)), *end = name;
  for (const uint8_t *at = (const uint8_t *)path; *at;) {
    int32_t code;
    utf8proc_ssize_t width = utf8proc_iterate(at, -1, &code);
    if (width < 0 || utf8proc_category(code) == UTF8PROC_CATEGORY_CC) {
      end += snprintf(end, 5, "\\x%02x", *at++);
    } else {
      while (width--) *end++ = (char)*at++;
    }
  }
  *end = '\0';
  return name;
}

static bool is_blank(const char *line, size_t length) {
  size_t spaces = strspn(line, " \t\r");
  return spaces == length || line[spaces] == '\n';
}

static bool starts_with_json_row(row_reader *reader) {
  byte_stream *stream = &reader->stream;
  /* Most texts show what they are at once, and their first line may be past the limit. */
  if (stream->available && !strchr("{", stream->next[strspn(stream->next, " \t\r\n")]))
    return false;
  for (size_t offset = 0, length; (length = stream_line(stream, offset)); offset += length) {
    const char *line = stream->next + offset;
    if (!is_blank(line, length))
      return line[strspn(line, " \t")] == '{' && json_is_object(reader->parser, line, length);
  }
  return false;
}

static bool is_nameless(const found_file *file) {
  return strcmp(file->path, "-") == 0 || !S_ISREG(file->status.st_mode);
}

/* FORMAT_AUTO for JSON that is not in lines: scored as a text, its escapes would hide a mark. */
static row_format choose_format(row_reader *reader) {
  const char *path = reader->file->path;
  if (reader->options.format != FORMAT_AUTO) return reader->options.format;
  if (has_extension(path, "csv") || has_extension(path, "tsv")) return FORMAT_CSV;
  if (has_extension(path, "jsonl") || has_extension(path, "ndjson") || starts_with_json_row(reader))
    return FORMAT_JSON_LINES;
  if (has_extension(path, "json") ||
      (is_nameless(reader->file) && looks_like_json(reader->stream.next)))
    return FORMAT_AUTO;
  return is_nameless(reader->file) && reader->options.field ? FORMAT_CSV : FORMAT_TEXT;
}

static void close_file(row_reader *reader) {
  reader->earlier_bytes += reader->stream.bytes_read;
  stream_close(&reader->stream);
  free(reader->name);
  reader->name = NULL;
}

/* Returns NULL, or a message to free. */
static char *start_reading(row_reader *reader) {
  byte_stream *stream = &reader->stream;
  const char *problem =
      stream->available ? content_problem(stream->next, stream->available) : stream->problem;
  if (problem) return formatted("%s", problem);
  reader->format = choose_format(reader);
  if (reader->format == FORMAT_CSV) {
    const char *field = reader->options.field ? reader->options.field : "text";
    char *error = csv_read_header(stream, field, &reader->layout, &reader->lines);
    reader->layout.has_prompts &= reader->options.with_prompts;
    return error;
  }
  if (reader->format == FORMAT_AUTO)
    return formatted("it is JSON but not JSON Lines; write one object on each line, as "
                     "\"jq -c '.[]'\" does, or read it whole with --format text");
  if (reader->format == FORMAT_TEXT && !reader->converter &&
      reader->file->status.st_size > FLIPMARK_TEXT_LIMIT)
    return formatted("%s", TEXT_TOO_LONG);
  return NULL;
}

/* Keys and earlier reports lie in folders beside the texts, and are none of them. */
static bool is_our_own(const row_reader *reader) {
  const byte_stream *stream = &reader->stream;
  if (!reader->file->in_folder || !stream->available) return false;
  flipmark_key *key = NULL;
  bool is_key = stream->available < FLIPMARK_KEY_TEXT_SIZE && holds_secret(stream->next) &&
                flipmark_key_parse(stream->next, stream->available, &key) == FLIPMARK_OK;
  flipmark_key_free(key);
  return is_key || is_report(stream->next);
}

/* Leaves the file open, or closed with or without an error. */
static void open_file(row_reader *reader, row *out) {
  const found_file *file = reader->file;
  const char *problem = file->problem;
  if (!problem && S_ISREG(file->status.st_mode) && is_same_file(&file->status, &reader->output)) {
    if (file->in_folder) return;
    problem = "it is also where the output goes; send that elsewhere";
  }
  if (problem) {
    *out = (row){.source = printable(file->path), .error = formatted("%s", problem)};
    return;
  }
  reader->name = printable(file->path);
  reader->lines = 0;
  stream_open(&reader->stream, file->path, reader->converter);
  if (!is_our_own(reader) && !(out->error = start_reading(reader))) return;
  if (out->error) out->source = formatted("%s", reader->name);
  close_file(reader);
}

static void read_whole_text(row_reader *reader, row *out) {
  byte_stream *stream = &reader->stream;
  while (stream_fill(stream)) continue;
  const char *problem =
      stream->problem ? stream->problem : whole_text_problem(stream->next, stream->available);
  if (problem) {
    out->error = formatted("%s", problem);
  } else {
    out->length = stream->available;
    out->text = stream_take(stream);
  }
  out->source = formatted("%s", reader->name);
  out->named = !reader->file->in_folder;
  close_file(reader);
}

static bool read_json_row(row_reader *reader, row *out) {
  size_t length = stream_line(&reader->stream, 0);
  if (!length) return false;
  /* Files that were joined have a byte-order mark at each joint. */
  size_t mark = byte_order_mark(reader->stream.next, length);
  const char *line = reader->stream.next + mark;
  if (!is_blank(line, length - mark))
    json_parse_row(reader->parser, line, length - mark, &reader->options, out);
  stream_skip(&reader->stream, length);
  reader->lines++;
  return true;
}

static void read_record(row_reader *reader, row *out) {
  size_t line = reader->lines + 1;
  bool more = reader->format == FORMAT_CSV
                  ? csv_read_row(&reader->stream, &reader->layout, out, &reader->lines)
                  : read_json_row(reader, out);
  if (!more && reader->stream.problem)
    out->error = formatted("the file was not read from here on: %s", reader->stream.problem);
  if (out->text || out->ids || out->error) out->source = formatted("%s:%zu", reader->name, line);
  if (!more) close_file(reader);
}

bool rows_next(row_reader *reader, row *out) {
  *out = (row){0};
  while (!out->source) {
    if (!reader->name) {
      if (!(reader->file = walk_next(&reader->walk))) return false;
      open_file(reader, out);
    } else if (reader->format == FORMAT_TEXT) {
      read_whole_text(reader, out);
    } else {
      read_record(reader, out);
    }
  }
  out->bytes_read = reader->earlier_bytes + (reader->name ? reader->stream.bytes_read : 0);
  return true;
}

bool rows_may_block(const row_reader *reader) {
  if (!reader->name) return !reader->file || !reader->file->in_folder;
  return !S_ISREG(reader->file->status.st_mode) &&
         !memchr(reader->stream.next, '\n', reader->stream.available);
}

uint64_t rows_total_bytes(const row_reader *reader) {
  uint64_t total = 0;
  bool known = true;
  file_walk walk = walk_start(reader->paths, reader->path_count);
  for (const found_file *file; known && (file = walk_next(&walk));) {
    if (file->problem) continue;
    known = S_ISREG(file->status.st_mode);
    total += (uint64_t)file->status.st_size;
  }
  walk_end(&walk);
  return known ? total : 0;
}

void rows_close(row_reader *reader) {
  if (!reader) return;
  if (reader->name) close_file(reader);
  if (reader->converter) iconv_close(reader->converter);
  json_parser_free(reader->parser);
  walk_end(&reader->walk);
  free(reader);
}

void row_free(row *self) {
  free(self->source);
  free(self->text);
  free(self->ids);
  free(self->prompt);
  free(self->error);
}
