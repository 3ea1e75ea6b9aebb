/* JSON that is not in lines. An outermost array is read an element at a time, so that an export of
 * any size fits in memory. */
#include "../json_rows.h"

#include <stdio.h>

typedef struct {
  size_t values, elements; /* Outermost values so far, and this array's elements. */
  size_t first_line;
  bool in_array;
} json_position;

static bool looks_like_json(const char *bytes) {
  size_t opening = strspn(bytes, "[" BLANKS);
  if (bytes[opening] != '{') return false;
  bytes += opening + 1;
  return bytes[strspn(bytes, BLANKS)] == '"';
}

static bid bid_json(input *in) {
  const char *head = in->stream->next;
  if (has_extension(in->name, "json jsonl ndjson")) return BID_NAME;
  if (!looks_like_json(head)) return NO_BID;
  /* In a text file, JSON that has no sign of rows or of a chat is what a model wrote. */
  return !has_extension(in->name, "txt md") || in->job->options->field ||
                 strstr(head, "\"text\"") || strstr(head, "\"content\"") ||
                 strstr(head, "\"mapping\"")
             ? BID_GUESS
             : NO_BID;
}

/* Skips white space, and returns the next byte, or 0 at the end. */
static char peek_past_blanks(input *in) {
  byte_stream *stream = in->stream;
  for (; stream_want(stream, 1) && *stream->next && strchr(BLANKS, *stream->next);
       stream_skip(stream, 1))
    in->lines += *stream->next == '\n';
  return *stream->next;
}

/* Finds where a value ends by its brackets and quotes alone. The parser judges the rest. */
static size_t value_length(byte_stream *stream, size_t *lines) {
  size_t depth = 0, at = 0;
  for (bool in_string = false; stream_want(stream, at + 1);) {
    at += strcspn(stream->next + at, in_string ? "\"\\" : depth ? "\"[]{}\n" : "\"[]{}," BLANKS);
    if (at == stream->available) continue;
    char byte = stream->next[at];
    bool closes = byte == ']' || byte == '}';
    if (!in_string && !depth && byte != '"' && byte != '[' && byte != '{') return at;
    at += byte == '\\' ? 2 : 1;
    in_string ^= byte == '"';
    *lines += byte == '\n';
    depth += byte == '[' || byte == '{';
    depth -= closes;
    if (!depth && !in_string) return at;
  }
  return stream->available;
}

static bool is_array_of_rows(byte_stream *stream) {
  size_t at = 1;
  while (stream_want(stream, at + 1) && stream->next[at] && strchr(BLANKS, stream->next[at])) at++;
  return stream->next[at] < '0' || stream->next[at] > '9';
}

static void deliver_row(input *in, const json_position *at, const char *fault) {
  char place[64] = "";
  if (at->values > 1) snprintf(place, sizeof place, ":%zu", at->first_line);
  if (at->in_array) snprintf(place + strlen(place), 32, ":[%zu]", at->elements - 1);
  const json_value *row = in->job->json->values;
  if (fault)
    deliver_error(in, place, "%s", fault);
  else if (row->kind == VALUE_STRING)
    deliver_text(in, place, row->text, row->length, NULL, 0);
  else
    json_row_deliver(in, place, false);
}

static bool give_up(input *in, const char *fault) {
  if (in->stream->problem) return deliver_unread_rows(in);
  return deliver_error(in, place_of_line(in->lines + 1).text,
                       "the file was not read from here on: %s", fault);
}

static bool read_json_value(input *in) {
  byte_stream *stream = in->stream;
  json_position *at = in->state ? in->state : (in->state = calloc(1, sizeof *at));
  if (!at) return deliver_fault(in, NO_MEMORY);
  char next = peek_past_blanks(in);
  if (!at->in_array) {
    if (!stream->available) return deliver_unread_rows(in);
    *at = (json_position){.values = at->values + 1, .first_line = in->lines + 1};
    if ((at->in_array = next == '[' && is_array_of_rows(stream))) {
      stream_skip(stream, 1);
      return true;
    }
  } else if (next == ']') {
    stream_skip(stream, 1);
    at->in_array = false;
    return true;
  } else if (at->elements++) {
    if (next != ',') return give_up(in, NOT_JSON);
    stream_skip(stream, 1);
    peek_past_blanks(in);
  }
  size_t lines = 0, length = value_length(stream, &lines);
  const char *fault = json_parse(in->job->json, stream->next, length);
  /* After a bad element whose end was found, the others go on. */
  if (fault && (!at->in_array || !length || !stream_want(stream, length + 1)))
    return give_up(in, fault);
  deliver_row(in, at, fault);
  stream_skip(stream, length);
  in->lines += lines;
  return true;
}

const format json_format = {.name = "json",
                            .bid = bid_json,
                            .read = read_json_value,
                            .in_caller = true,
                            .reads_text = true};
