#include "content.h"

#include <string.h>
#include <strings.h>

enum { FEWEST_SECRET_DIGITS = 16 };

size_t byte_order_mark(const char *text, size_t length) {
  return length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

const char *find_word(const char *bytes, size_t length, const char *word) {
  size_t size = strlen(word);
  for (size_t at = 0; at + size <= length; at++)
    if ((bytes[at] | 0x20) == (*word | 0x20) && !strncasecmp(bytes + at, word, size))
      return bytes + at;
  return NULL;
}

bool is_listed(const char *word, size_t length, const char *list) {
  while (length && *list) {
    const char *end = list;
    while (*end && *end != ' ') end++;
    if ((size_t)(end - list) == length && (*word | 0x20) == (*list | 0x20) &&
        !strncasecmp(word, list, length))
      return true;
    list = end + (*end == ' ');
  }
  return false;
}

bool starts_with(const char *bytes, const char *prefix) {
  return strncmp(bytes, prefix, strlen(prefix)) == 0;
}

bool is_among(const char *word, const char *list) { return is_listed(word, strlen(word), list); }

size_t next_code(const char *bytes, uint32_t *code) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  uint8_t lead = (uint8_t)*bytes;
  *code = lead;
  if (lead < 0x80) return 1;
  if (lead < 0xC0 || lead > 0xF4) return 0;
  size_t width = 2 + (lead >= 0xE0) + (lead >= 0xF0);
  *code &= 0x7FU >> width;
  for (size_t i = 1; i < width; i++) {
    if ((bytes[i] & 0xC0) != 0x80) return 0;
    *code = *code << 6 | (bytes[i] & 0x3F);
  }
  bool is_surrogate = *code >= 0xD800 && *code < 0xE000;
  return *code < smallest[width] || *code > 0x10FFFF || is_surrogate ? 0 : width;
}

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

bool is_report(const char *bytes) {
  return starts_with(bytes, REPORT_SIGNATURE "<html") &&
         find_word(bytes, strnlen(bytes, REPORT_HEAD), "<title>flipmark report</title>");
}

bool is_clutter(const char *name, size_t length) {
  if (is_listed(name, length, ". ..")) return false;
  return *name == '.' || starts_with(name, "~$") ||
         is_listed(name, length, "__MACOSX Thumbs.db desktop.ini");
}
