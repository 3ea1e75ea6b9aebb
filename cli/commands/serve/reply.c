#include "reply.h"
#include "allocate.h"
#include "output.h"

#include <stdarg.h>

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
  char message[2048];
  va_list values;
  va_start(values, format);
  vsnprintf(message, sizeof message, format, values);
  va_end(values);
  reply made;
  FILE *out = reply_open(&made, JSON_TYPE);
  fputs("{\"error\": ", out);
  print_json_string(out, message);
  fputs("}\n", out);
  reply_close(&made, out);
  made.status = status;
  return made;
}
