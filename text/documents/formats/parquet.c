/* Parquet, where the host can give its rows. */
#include "../json_rows.h"

static bid bid_parquet(input *in) { return has_magic(in, "PAR1\x15", 5) ? BID_MAGIC : NO_BID; }

static bool read_parquet(input *in) {
  if (!in->job->parsers->open_parquet) return deliver_missing(in, "Parquet");
  whole_file file;
  const char *fault = input_whole_file(in, &file);
  if (fault) return deliver_fault(in, fault);
  byte_stream rows = stream_of(in->job->parsers->open_parquet(file));
  rows.payer = in->job;
  for (size_t length; !in->job->stopped && (length = stream_line(&rows, 0));
       stream_skip(&rows, length)) {
    line_place place = place_of_line(++in->lines);
    fault = json_parse(in->job->json, rows.next, length);
    if (fault)
      deliver_error(in, place.text, "%s", fault);
    else
      json_row_deliver(in, place.text, true);
  }
  deliver_fault(in, rows.problem);
  stream_close(&rows);
  return false;
}

const format parquet_format = {.bid = bid_parquet, .read = read_parquet};
