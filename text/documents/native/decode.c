/* Encodings, by iconv. */
#include "../host.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

typedef struct {
  byte_source base;
  byte_stream *encoded;
  iconv_t converter;
} decoder;

static size_t read_decoded(byte_source *base, char *into, size_t room) {
  decoder *self = (decoder *)base;
  byte_stream *encoded = self->encoded;
  char *to = into;
  do {
    char *from = encoded->next;
    size_t left = encoded->available;
    bool failed = left && iconv(self->converter, &from, &left, &to, &room) == (size_t)-1;
    if (failed && errno == EILSEQ) base->problem = UNDECODABLE;
    stream_skip(encoded, encoded->available - left);
    if (to > into || base->problem) return (size_t)(to - into);
  } while (stream_fill(encoded));
  base->problem = encoded->problem ? encoded->problem : encoded->available ? UNDECODABLE : NULL;
  /* Some encodings hold a letter back, in case an accent follows. */
  iconv(self->converter, NULL, NULL, &to, &room);
  return (size_t)(to - into);
}

static void close_decoder(byte_source *base) {
  iconv_close(((decoder *)base)->converter);
  free(base);
}

byte_source *host_decode(byte_stream *encoded, const char *encoding) {
  decoder *self = malloc(sizeof *self);
  if (!self) return NULL;
  *self = (decoder){{read_decoded, close_decoder, NULL}, encoded, iconv_open("UTF-8", encoding)};
  if ((intptr_t)self->converter != -1) return &self->base;
  free(self);
  return NULL;
}
