/* Keys and earlier reports lie in folders beside the texts, and are none of them. */
#include "../input.h"

#include <string.h>

static bool is_key(const byte_stream *stream) {
  flipmark_key *key = NULL;
  bool parses = stream->available < FLIPMARK_KEY_TEXT_SIZE &&
                (holds_secret(stream->next) || strstr(stream->next, "public-key")) &&
                flipmark_key_parse(stream->next, stream->available, &key) == FLIPMARK_OK;
  flipmark_key_free(key);
  return parses;
}

static bid bid_own_file(input *in) {
  return is_report(in->stream->next) || (in->is_listed && is_key(in->stream)) ? BID_MAGIC : NO_BID;
}

static bool skip_own_file(input *in) {
  return deliver_skip(in, "",
                      is_report(in->stream->next) ? "it is a flipmark report" : "it is a key");
}

const format own_file_format = {
    .bid = bid_own_file, .read = skip_own_file, .in_caller = true, .outranks_option = true};
