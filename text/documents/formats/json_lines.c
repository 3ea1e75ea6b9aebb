/* JSON Lines: one row on each line. */
#include "../json_rows.h"

static bool is_blank(const char *line, size_t length) {
  size_t spaces = strspn(line, " \t\r");
  return spaces >= length || line[spaces] == '\n';
}

static bid bid_json_lines(input *in) {
  byte_stream *stream = in->stream;
  size_t start = strspn(stream->next, BLANKS);
  const char *first = stream->next + start;
  if (has_extension(in->name, "jsonl ndjson")) {
    bool is_spread = (*first == '{' || *first == '[') && is_blank(first + 1, SIZE_MAX);
    return is_spread ? NO_BID : BID_NAME;
  }
  if (*first != '{') return NO_BID;
  size_t length = stream_line(stream, start);
  return length && !json_parse(in->job->json, stream->next + start, length) ? BID_NAME : NO_BID;
}

static bool read_json_line(input *in) {
  size_t length = stream_line(in->stream, 0);
  if (!length) return deliver_unread_rows(in);
  /* Files that were joined have a byte-order mark at each joint. */
  size_t mark = byte_order_mark(in->stream->next, length);
  const char *line = in->stream->next + mark;
  in->lines++;
  if (!is_blank(line, length - mark)) {
    line_place place = place_of_line(in->lines);
    const char *fault = json_parse(in->job->json, line, length - mark);
    if (fault == NOT_JSON)
      fault = "the line is not one whole JSON object; write one on each line, as 'jq -c' does, "
              "ending with LF or CRLF";
    if (fault)
      deliver_error(in, place.text, "%s", fault);
    else
      json_row_deliver(in, place.text, false);
  }
  stream_skip(in->stream, length);
  return true;
}

const format json_lines_format = {.name = "jsonl",
                                  .bid = bid_json_lines,
                                  .read = read_json_line,
                                  .in_caller = true,
                                  .reads_text = true};
