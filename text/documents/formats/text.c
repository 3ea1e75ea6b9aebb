/* Any other file is one text. */
#include "../input.h"

static bid bid_text(input *in) {
  (void)in;
  return BID_ANYTHING;
}

static const char *hold_text(input *in) {
  byte_stream *stream = in->stream;
  if (memchr(stream->next, '\0', stream->available)) return HOLDS_NUL;
  if (stream == &in->raw && in->size > stream->limit) return stream->past_limit;
  if (stream_hold(stream)) return stream->problem;
  if (memchr(stream->next, '\0', stream->available)) return HOLDS_NUL;
  return is_utf8(stream->next, stream->available) ? NULL : NOT_UTF8;
}

static bool read_text(input *in) {
  const char *fault = hold_text(in);
  if (fault) return deliver_fault(in, fault);
  size_t length = in->stream->available;
  deliver_whole(
      in, "",
      (document_item){.kind = ITEM_TEXT, .text = stream_take(in->stream), .length = length});
  return false;
}

const format plain_text_format = {
    .name = "text", .bid = bid_text, .read = read_text, .in_caller = true, .reads_text = true};
