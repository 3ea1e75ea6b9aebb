#include "parsers.h"

#include <limits.h>
#include <stdlib.h>
/* zlib-ng is twice as fast, but Debian 12 lacks it. */
#ifdef WITH_ZLIB_NG
#include <zlib-ng.h>
#define z_stream zng_stream
#define inflate zng_inflate
#define inflateInit2 zng_inflateInit2
#define inflateReset zng_inflateReset
#define inflateEnd zng_inflateEnd
#else
#include <zlib.h>
#endif

enum { GZIP_ONLY = 16 + MAX_WBITS };

typedef struct {
  byte_source base;
  byte_stream *packed;
  z_stream state;
  bool in_member;
} inflater;

static size_t read_inflated(byte_source *base, char *into, size_t room) {
  inflater *self = (inflater *)base;
  byte_stream *packed = self->packed;
  z_stream *state = &self->state;
  state->next_out = (Bytef *)into;
  state->avail_out = (uInt)room;
  while (state->avail_out == room && !base->problem) {
    /* Members may be joined, and padded with zeros. */
    while (!self->in_member && stream_want(packed, 1) && !*packed->next) stream_skip(packed, 1);
    if (!self->in_member && !packed->available) {
      base->problem = packed->problem;
      break;
    }
    state->next_in = (Bytef *)packed->next;
    uInt given = state->avail_in =
        packed->available < UINT_MAX ? (uInt)packed->available : UINT_MAX;
    int status = inflate(state, Z_NO_FLUSH);
    stream_skip(packed, given - state->avail_in);
    self->in_member = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
      inflateReset(state);
    else if (status == Z_BUF_ERROR && !stream_fill(packed))
      base->problem = packed->problem ? packed->problem : CUT_OFF;
    else if (status != Z_OK && status != Z_BUF_ERROR)
      base->problem = status == Z_MEM_ERROR ? NO_MEMORY : DAMAGED_FILE;
  }
  return room - state->avail_out;
}

static void close_inflater(byte_source *base) {
  inflateEnd(&((inflater *)base)->state);
  free(base);
}

byte_source *open_with_zlib(byte_stream *packed) {
  inflater *self = malloc(sizeof *self);
  if (!self) return NULL;
  *self = (inflater){.base = {read_inflated, close_inflater, NULL}, .packed = packed};
  if (inflateInit2(&self->state, GZIP_ONLY) == Z_OK) return &self->base;
  free(self);
  return NULL;
}
