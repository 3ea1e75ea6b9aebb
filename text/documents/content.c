#include "content.h"
#include "json_row.h"

#include <string.h>
#include <strings.h>

enum { FEWEST_SECRET_DIGITS = 16 };

const char NOT_UTF8[] = "it is not UTF-8 text; name its encoding with --encoding (such as "
                        "WINDOWS-1252 or UTF-16), or if it is no text file, export its text first";

static bool starts_with(const char *bytes, const char *prefix) {
  return strncmp(bytes, prefix, strlen(prefix)) == 0;
}

bool is_report(const char *bytes) { return starts_with(bytes, REPORT_SIGNATURE); }

bool holds_secret(const char *bytes) {
  for (const char *at = bytes; *at; at += strcspn(at, "\r\n")) {
    at += strspn(at, " \t\r\n#>");
    if (strncasecmp(at, "secret", strlen("secret")) != 0) continue;
    at += strlen("secret");
    at += strspn(at, " \t=");
    if (strspn(at, "0123456789abcdefABCDEF") >= FEWEST_SECRET_DIGITS) return true;
  }
  return false;
}

const char *content_problem(const char *bytes, size_t length) {
  /* These two can be pure ASCII, so decoding them would not fail. */
  if (starts_with(bytes, "%PDF-"))
    return "it is a PDF; extract its text first, as in 'pdftotext FILE - | flipmark detect ...'";
  if (starts_with(bytes, "{\\rtf")) return "it is an RTF document; save it as plain text first";
  if (starts_with(bytes, "PK\3\4"))
    return "it is a Word, Excel or zip file; save it as plain text or CSV, or unpack it, first";
  if (memchr(bytes, '\0', length))
    return "it holds NUL bytes, as text does not; if it is UTF-16, say so with --encoding, or if "
           "it "
           "is no text file, export its text first";
  return NULL;
}

const char *whole_text_problem(const char *bytes, size_t length) {
  const char *problem = content_problem(bytes, length);
  if (problem) return problem;
  if (holds_secret(bytes))
    return "it holds a key's secret, so it is not read as text; give keys with -k";
  return is_utf8(bytes, length) ? NULL : NOT_UTF8;
}

bool looks_like_json(const char *bytes) {
  size_t opening = strspn(bytes, "[ \t\r\n");
  if (bytes[opening] != '{') return false;
  bytes += opening + 1;
  return bytes[strspn(bytes, " \t\r\n")] == '"';
}
