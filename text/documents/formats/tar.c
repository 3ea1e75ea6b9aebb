/* tar, as POSIX and GNU write it. It is read here since conda-forge's libarchive links GPL code. */
#include "../input.h"

enum { BLOCK = 512, NAME = 100, SIZE_AT = 124, SUM_AT = 148, TYPE_AT = 156, MAGIC_AT = 257 };
enum { PREFIX_AT = 345, PREFIX = 155, MOST_EXTENSION = 1 << 20 };

typedef struct {
  byte_source base;
  byte_stream *archive;
  uint64_t left;
} member_source;

typedef struct {
  byte_buffer name;
  uint64_t size;
  bool has_size, is_sparse;
} overrides;

/* Octal, or binary after a byte with its high bit set. */
static uint64_t number_at(const char *field, size_t width) {
  uint64_t value = 0;
  for (size_t i = 0; i < width; i++) {
    if (*field & 0x80)
      value = i ? value << 8 | (uint8_t)field[i] : 0;
    else if (field[i] >= '0' && field[i] <= '7')
      value = value << 3 | (uint64_t)(field[i] - '0');
    else if (value || field[i] != ' ')
      break;
  }
  return value;
}

static bool is_header(const char *block) {
  uint64_t sum = 0;
  for (size_t i = 0; i < BLOCK; i++) sum += i >= SUM_AT && i < TYPE_AT ? ' ' : (uint8_t)block[i];
  return sum == number_at(block + SUM_AT, 8);
}

static bid bid_tar(input *in) {
  const byte_stream *stream = in->stream;
  if (stream->available < BLOCK || !memchr(stream->next, '\0', BLOCK)) return NO_BID;
  return is_header(stream->next) ? BID_MAGIC : NO_BID;
}

static size_t read_member_bytes(byte_source *base, char *into, size_t room) {
  member_source *self = (member_source *)base;
  size_t count = self->left ? stream_read(self->archive, into, least(room, self->left)) : 0;
  self->left -= count;
  if (self->left && !count)
    base->problem = self->archive->problem ? self->archive->problem : CUT_OFF;
  return count;
}

static bool pass_over(byte_stream *stream, uint64_t count) {
  while (count && stream_want(stream, 1)) {
    size_t step = least(count, stream->available);
    stream_skip(stream, step);
    count -= step;
  }
  return !count;
}

/* Each record is "LENGTH KEY=VALUE\n". */
static void read_pax(const char *records, size_t size, overrides *next) {
  for (size_t at = 0, length; at < size; at += length) {
    char *key;
    length = strtoul(records + at, &key, 10);
    if (!length || length > size - at || key + sizeof " path=" > records + at + length) return;
    if (starts_with(key, " path=")) {
      buffer_cut(&next->name, 0);
      buffer_add(&next->name, key + 6, (size_t)(records + at + length - key) - 7);
    } else if (starts_with(key, " size=")) {
      next->size = strtoull(key + 6, NULL, 10);
      next->has_size = true;
    }
    next->is_sparse |= starts_with(key, " GNU.sparse.");
  }
}

static void read_name(const char *header, byte_buffer *name) {
  if (!memcmp(header + MAGIC_AT, "ustar", sizeof "ustar") && header[PREFIX_AT]) {
    buffer_add(name, header + PREFIX_AT, strnlen(header + PREFIX_AT, PREFIX));
    buffer_add(name, "/", 1);
  }
  buffer_add(name, header, strnlen(header, NAME));
}

/* Returns how much of the content is left. */
static uint64_t read_entry(input *in, char type, uint64_t size, const overrides *about) {
  const char *name = buffer_string(&about->name);
  if (name[0] == '.' && name[1] == '/') name += 2;
  member_source source = {{.read = read_member_bytes}, in->stream, size};
  if (type == '5' || !*name || name[strlen(name) - 1] == '/') return size;
  if (type == 'S' || about->is_sparse)
    source.base.problem = UNKNOWN_METHOD;
  else if (type && type != '0' && type != '7')
    source.base.problem = "it is a link or a device, which is not followed; pack the file itself";
  read_member(in, name, size, &source.base);
  return source.left;
}

static const char *read_entries(input *in, overrides *next) {
  byte_stream *stream = in->stream;
  static const char zeros[BLOCK];
  bool has_ended = false;
  /* Archives may be joined, and a checksum around them shows only at the very end. */
  while (!in->job->stopped && stream_want(stream, BLOCK)) {
    const char *header = stream->next;
    stream_skip(stream, BLOCK);
    if ((has_ended = !memcmp(header, zeros, BLOCK))) continue;
    if (!is_header(header)) return DAMAGED_FILE;
    char type = header[TYPE_AT];
    uint64_t size = number_at(header + SIZE_AT, 12), left = size;
    if (type == 'L' || type == 'x') {
      if (size > MOST_EXTENSION || !stream_want(stream, size)) return DAMAGED_FILE;
      if (type == 'x')
        read_pax(stream->next, size, next);
      else
        buffer_add(&next->name, stream->next, strnlen(stream->next, size));
      if (next->name.length > MOST_EXTENSION) return DAMAGED_FILE;
    } else if (type != 'g' && type != 'K' && type != 'V') {
      if (!next->name.length) read_name(header, &next->name);
      if (next->name.failed) return NO_MEMORY;
      if (next->has_size) size = next->size;
      left = read_entry(in, type, size, next);
      buffer_cut(&next->name, 0);
      next->has_size = next->is_sparse = false;
    }
    if (!pass_over(stream, left) || !pass_over(stream, -size % BLOCK)) return CUT_OFF;
  }
  return has_ended ? NULL : CUT_OFF;
}

static bool read_tar(input *in) {
  overrides next = {0};
  const char *fault = read_entries(in, &next);
  buffer_free(&next.name);
  return deliver_fault(in, in->stream->problem ? in->stream->problem : fault);
}

const format tar_format = {.bid = bid_tar, .read = read_tar, .outranks_option = true};
