#include "output.h"
#include "allocate.h"
#include "command.h"
#include "native/json.h"

#include <flipmark.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void print_inert(FILE *out, const char *text, size_t length) {
  const unsigned char *bytes = (const unsigned char *)text;
  size_t written = 0;
  for (size_t i = 0; i < length; i++) {
    unsigned next = i + 1 < length ? bytes[i + 1] : 0;
    bool line_end = bytes[i] == '\n' || (bytes[i] == '\r' && next == '\n');
    bool c0 = (bytes[i] < ' ' && bytes[i] != '\t' && !line_end) || bytes[i] == 0x7F;
    bool c1 = bytes[i] == 0xC2 && next >= 0x80 && next < 0xA0;
    if (!c0 && !c1) continue;
    fwrite(text + written, 1, i - written, out);
    i += c1;
    fprintf(out, "\\x%02x", bytes[i]);
    written = i + 1;
  }
  fwrite(text + written, 1, length - written, out);
}

__attribute__((format(printf, 2, 0))) static void
print_message(const char *start, const char *format, va_list values) {
  enum { MOST_SHOWN = 8192, MARGIN = 256 };
  /* A secret that straddles the end of what is shown is still whole when it is looked for. */
  char message[MOST_SHOWN + MARGIN];
  vsnprintf(message, sizeof message, format, values);
  flipmark_hide_secrets(message);
  flockfile(stderr);
  fputs(start, stderr);
  print_inert(stderr, message, strnlen(message, MOST_SHOWN));
  fputc('\n', stderr);
  funlockfile(stderr);
}

int fail(const char *format, ...) {
  va_list values;
  va_start(values, format);
  print_message("flipmark: ", format, values);
  va_end(values);
  return EXIT_ERROR;
}

void say(const char *format, ...) {
  va_list values;
  va_start(values, format);
  print_message("flipmark: ", format, values);
  va_end(values);
}

void say_plainly(const char *format, ...) {
  va_list values;
  va_start(values, format);
  print_message("", format, values);
  va_end(values);
}

void print_json_bytes(FILE *out, const char *text, size_t length) {
  char *json = must_have(json_string_of(text, length));
  fputs(json, out);
  free(json);
}

void print_json_string(FILE *out, const char *text) { print_json_bytes(out, text, strlen(text)); }

const char *format_p_value(double log10_p, char text[P_VALUE_SIZE]) {
  if (log10_p > -300) {
    snprintf(text, P_VALUE_SIZE, "%.2g", pow(10, log10_p));
  } else {
    snprintf(text, P_VALUE_SIZE, "1e%.0f", ceil(log10_p));
  }
  return text;
}
