#include "input.h"
#include "common.h"

/* A zip that is smaller than this is quicker to read whole than to seek in. */
enum { SMALL_FILE = 1 << 18 };

const format *format_named(const char *name) {
  for (const format *const *each = FORMATS; name && *each; each++)
    if ((*each)->name && is_among(name, (*each)->name)) return *each;
  return NULL;
}

bool has_magic(const input *in, const char *magic, size_t length) {
  return in->stream->available >= length && !memcmp(in->stream->next, magic, length);
}

/* ---- Encodings ---- */

/* Writers give the names on the left to text that is in the wider encodings on the right. */
static byte_source *open_decoder(byte_stream *encoded, const char *label) {
  static const char *const wider[][2] = {{"iso-8859-1 latin1", "CP1252"},
                                         {"gb2312 gbk x-gbk", "GB18030"},
                                         {"euc-kr ks_c_5601-1987", "CP949"},
                                         {"shift_jis x-sjis windows-31j", "CP932"},
                                         {"iso-8859-8-i", "ISO-8859-8"},
                                         {"windows-874 tis-620", "CP874"},
                                         {"utf8", "UTF-8"}};
  for (size_t i = 0; i < ELEMENTS(wider); i++)
    if (is_among(label, wider[i][0])) return host_decode(encoded, wider[i][1]);
  return *label && !strchr(label, '/') ? host_decode(encoded, label) : NULL;
}

const char *decode_bytes(const char *bytes, size_t length, const char *label, byte_buffer *out) {
  plain_source source = plain_source_of(bytes, length, -1);
  byte_stream encoded = stream_of(&source.base);
  byte_source *decoder = open_decoder(&encoded, label);
  byte_stream decoded = stream_of(decoder);
  const char *fault = decoder ? stream_hold(&decoded) : UNKNOWN_ENCODING;
  if (!fault) buffer_add(out, decoded.next, decoded.available);
  stream_close(&decoded);
  stream_close(&encoded);
  return out->failed ? NO_MEMORY : fault;
}

static void start_decoding(input *in, byte_source *decoder) {
  in->decoded = stream_of(decoder);
  if (!decoder) in->decoded.problem = UNKNOWN_ENCODING;
  in->decoded.limit = in->raw.limit;
  in->decoded.past_limit = in->raw.past_limit;
  in->stream = &in->decoded;
  in->is_decoded = true;
}

static const char *encoding_by_mark(const input *in) {
  if (has_magic(in, "\xFF\xFE\0\0", 4)) return "UTF-32LE";
  if (has_magic(in, "\0\0\xFE\xFF", 4)) return "UTF-32BE";
  if (has_magic(in, "\xFF\xFE", 2)) return "UTF-16LE";
  return has_magic(in, "\xFE\xFF", 2) ? "UTF-16BE" : NULL;
}

/* ---- Choosing a format ---- */

/* Rows from a pipe are answered as they arrive, so one line of them must be enough to go by. */
static void read_head(input *in) {
  byte_stream *stream = in->stream;
  stream_want(stream, 3);
  size_t mark = byte_order_mark(stream->next, stream->available);
  stream_skip(stream, mark);
  in->is_decoded |= mark > 0;
  do {
    bool is_rows = in->format_name || in->job->options->field ||
                   stream->next[strspn(stream->next, BLANKS)] == '{';
    if (is_rows && strchr(stream->next, '\n')) return;
  } while (stream->available < HEAD_BYTES && stream_fill(stream));
}

static const format *choose_format(input *in) {
  read_head(in);
  const format *named = format_named(in->format_name), *best = named;
  bool takes_bytes = named && !strcmp(named->name, "text");
  bid highest = NO_BID;
  for (const format *const *each = FORMATS; *each; each++) {
    bool is_ruled_out =
        named && (!(*each)->outranks_option || (takes_bytes && !(*each)->in_caller));
    if (!(*each)->bid || is_ruled_out) continue;
    bid offer = (*each)->bid(in);
    if (offer <= highest) continue;
    highest = offer;
    best = *each;
  }
  return best;
}

void input_start(input *in, byte_source *source) {
  in->raw = stream_of(source);
  in->decoded = stream_of(NULL);
  in->stream = &in->raw;
  in->delivered_before = in->job->delivered;
  if (in->depth) {
    in->raw.payer = in->job;
  } else {
    in->job->outermost = in;
    in->raw.limit = FLIPMARK_TEXT_LIMIT;
    in->raw.past_limit = TEXT_TOO_LONG;
  }
  in->raw.keeps_all = true;
  stream_want(&in->raw, 4);
  const char *marked = encoding_by_mark(in), *given = in->job->options->encoding;
  if (marked) start_decoding(in, host_decode(&in->raw, marked));
  in->format = choose_format(in);
  if (in->is_decoded || !in->format->reads_text || !(in->encoding || given)) return;
  start_decoding(in, in->encoding ? open_decoder(&in->raw, in->encoding)
                                  : host_decode(&in->raw, given));
  in->format = choose_format(in);
}

/* ---- Reading ---- */

bool input_step(input *in) {
  reading *job = in->job;
  bool is_first = in->raw.keeps_all;
  in->raw.keeps_all = false;
  if (is_first && !in->stream->available && in->stream->problem)
    return deliver_fault(in, in->stream->problem);
  if (!job->stopped && in->format->read(in)) return true;
  if (job->past_limit) return deliver_fault(in, job->past_limit);
  return job->delivered == in->delivered_before && deliver_skip(in, "", "it is empty");
}

void input_end(input *in) {
  stream_close(&in->decoded);
  stream_close(&in->raw);
  free(in->state);
  in->state = NULL;
}

void read_inner(input *outer, const char *place, input inner, byte_source *source) {
  reading *job = inner.job = outer->job;
  byte_buffer path = {0};
  buffer_add_string(&path, outer->source);
  buffer_add_printable(&path, place);
  inner.source = buffer_string(&path);
  inner.depth = outer->depth + 1;
  inner.descriptor = -1;
  inner.raw = stream_of(source);
  if (job->flush) job->flush(job->taker);
  if (path.failed) {
    deliver_fault(outer, NO_MEMORY);
  } else if (!reading_count_member(job)) {
    deliver_fault(&inner, job->past_limit);
  } else if (inner.depth > MOST_NESTING) {
    deliver_fault(&inner, "files may lie at most 8 deep in one another; unpack the outer ones");
  } else {
    input_start(&inner, source);
    while (input_step(&inner)) continue;
  }
  input_end(&inner);
  buffer_free(&path);
}

static bool has_clutter(const char *path) {
  for (size_t length; *path; path += length + (path[length] == '/'))
    if (is_clutter(path, length = strcspn(path, "/"))) return true;
  return false;
}

void read_member(input *archive, const char *name, uint64_t size, byte_source *source) {
  char *place = text_format("/%.1000s", name);
  if (place && !has_clutter(name)) {
    input inner = {
        .name = name, .format_name = archive->format_name, .size = size, .is_listed = true};
    read_inner(archive, place, inner, source);
  } else {
    if (!place)
      deliver_fault(archive, NO_MEMORY);
    else if (reading_count_member(archive->job))
      deliver_skip(archive, place, "it is hidden");
    else
      deliver_fault(archive, archive->job->past_limit);
    if (source && source->close) source->close(source);
  }
  free(place);
}

const char *input_hold(input *in) {
  if (in->depth) {
    in->stream->limit = MOST_HELD;
    in->stream->past_limit = TOO_LARGE_TO_HOLD;
  }
  return in->size > in->stream->limit ? in->stream->past_limit : stream_hold(in->stream);
}

const char *input_whole_file(input *in, whole_file *file) {
  *file = (whole_file){.descriptor = in->size > SMALL_FILE ? in->descriptor : -1};
  if (file->descriptor >= 0) return NULL;
  const char *fault = input_hold(in);
  file->bytes = in->stream->next;
  file->length = in->stream->available;
  return fault;
}
