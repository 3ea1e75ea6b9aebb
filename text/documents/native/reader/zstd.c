#include "parsers.h"

#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

typedef struct {
  byte_source base;
  byte_stream *packed;
  ZSTD_DCtx *state;
  bool in_frame;
} unpacker;

static size_t read_unpacked(byte_source *base, char *into, size_t room) {
  unpacker *self = (unpacker *)base;
  byte_stream *packed = self->packed;
  ZSTD_outBuffer out = {into, room, 0};
  while (!out.pos && !base->problem) {
    if (!self->in_frame && !stream_want(packed, 1)) {
      base->problem = packed->problem;
      break;
    }
    ZSTD_inBuffer in = {packed->next, packed->available, 0};
    size_t wanted = ZSTD_decompressStream(self->state, &out, &in);
    stream_skip(packed, in.pos);
    self->in_frame = wanted != 0;
    if (ZSTD_isError(wanted))
      base->problem =
          ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation ? NO_MEMORY : DAMAGED_FILE;
    else if (wanted && !out.pos && !packed->available && !stream_fill(packed))
      base->problem = packed->problem ? packed->problem : CUT_OFF;
  }
  return out.pos;
}

static void close_unpacker(byte_source *base) {
  ZSTD_freeDCtx(((unpacker *)base)->state);
  free(base);
}

byte_source *open_with_zstd(byte_stream *packed) {
  unpacker *self = malloc(sizeof *self);
  if (!self) return NULL;
  *self = (unpacker){{read_unpacked, close_unpacker, NULL}, packed, ZSTD_createDCtx(), false};
  if (!self->state) {
    free(self);
    return NULL;
  }
  /* Public corpora are packed with --long=31. */
  ZSTD_DCtx_setParameter(self->state, ZSTD_d_windowLogMax,
                         ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  return &self->base;
}
