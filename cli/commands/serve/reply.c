#include "reply.h"
#include "allocate.h"
#include "output.h"

#include <flipmark.h>
#include <stdarg.h>
#include <string.h>

enum { BUSY_SECONDS = 5, MOST_MESSAGE = 4000 };

FILE *reply_open(reply *self, const char *type) {
  *self = (reply){.status = STATUS_OK, .type = type};
  return must_have(open_memstream(&self->body, &self->length));
}

void reply_close(reply *self, FILE *out) {
  bool whole = !ferror(out);
  whole &= fclose(out) == 0;
  must_have(whole ? self->body : NULL);
}

reply refusal(unsigned status, const char *format, ...) {
  char message[2 * MOST_MESSAGE];
  va_list values;
  va_start(values, format);
  vsnprintf(message, sizeof message, format, values);
  va_end(values);
  flipmark_hide_secrets(message);
  size_t length = strnlen(message, MOST_MESSAGE);
  while ((message[length] & 0xC0) == 0x80) length--;
  reply made;
  FILE *out = reply_open(&made, JSON_TYPE);
  fputs("{\"error\": ", out);
  print_json_bytes(out, message, length);
  fputs("}\n", out);
  reply_close(&made, out);
  made.status = status;
  return made;
}

reply refusal_for_now(const char *cause) {
  reply refused = refusal(STATUS_BUSY, "%s; try again in %d s", cause, BUSY_SECONDS);
  refused.retry_seconds = BUSY_SECONDS;
  return refused;
}
