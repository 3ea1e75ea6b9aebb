/* gzip and Zstandard: one file inside, under the same source. */
#include "../input.h"
#include "common.h"

static bool read_packed(input *in, byte_source *(*open)(byte_stream *), const char *parser) {
  if (!open) return deliver_missing(in, parser);
  size_t length = strlen(in->name);
  if (has_extension(in->name, "gz gzip zst zstd"))
    length = (size_t)(strrchr(in->name, '.') - in->name);
  char *name = text_copy(in->name, length);
  if (!name) return deliver_fault(in, NO_MEMORY);
  input inner = {.name = name, .format_name = in->format_name, .is_listed = in->is_listed};
  read_inner(in, "", inner, open(in->stream));
  free(name);
  return false;
}

static bid bid_gzip(input *in) { return has_magic(in, "\x1F\x8B", 2) ? BID_MAGIC : NO_BID; }
static bool read_gzip(input *in) { return read_packed(in, in->job->parsers->open_gzip, "gzip"); }

static bid bid_zstd(input *in) {
  /* pzstd starts with a frame that is to be skipped. */
  return has_magic(in, "\x28\xB5\x2F\xFD", 4) || has_magic(in, "\x50\x2A\x4D\x18", 4) ? BID_MAGIC
                                                                                      : NO_BID;
}

static bool read_zstd(input *in) { return read_packed(in, in->job->parsers->open_zstd, "zstd"); }

const format gzip_format = {.bid = bid_gzip, .read = read_gzip, .outranks_option = true};
const format zstd_format = {.bid = bid_zstd, .read = read_zstd, .outranks_option = true};
