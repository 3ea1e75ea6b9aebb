/* What keeps a secret out of messages, wherever its owner has pasted it. */
#include "key/secrets.h"

#include <strings.h>

static const char DIGITS[] = "0123456789abcdefABCDEF", BLANK[] = "[hidden]";

/* A key's id and fingerprint are public, and so is the commit that names a model's revision. */
enum { PUBLIC_DIGITS = 16, COMMIT_DIGITS = 40, TELLING_DIGITS = 12 };

static bool follows_its_name(const char *message, const char *run) {
  static const char name[] = "secret";
  const size_t length = sizeof name - 1;
  while (run > message && strchr(" \t=:'\"", run[-1])) run--;
  return (size_t)(run - message) >= length && strncasecmp(run - length, name, length) == 0;
}

static bool may_be_secret(const char *message, const char *run, size_t length) {
  if (length < sizeof BLANK - 1) return false;
  if (length <= PUBLIC_DIGITS) return follows_its_name(message, run);
  char before = run > message ? run[-1] : ' ';
  bool is_commit = length == COMMIT_DIGITS && (before == '@' || before == '/');
  bool is_fraction = before == '.' && length < 24 && strspn(run, "0123456789e") >= length;
  return !is_commit && !is_fraction;
}

bool flipmark_hide_secrets(char *message) {
  bool found = false;
  char *out = message;
  for (const char *at = message; *at;) {
    size_t length = strspn(at, DIGITS);
    /* What came before a run is judged in the output, since the input there is overwritten. */
    memmove(out, at, MAX(length, 1));
    bool hides = may_be_secret(message, out, length);
    if (hides) memcpy(out, BLANK, sizeof BLANK - 1);
    out += hides ? sizeof BLANK - 1 : MAX(length, 1);
    at += MAX(length, 1);
    found |= hides;
  }
  *out = 0;
  return found;
}

bool fm_is_only_digits(const char *text) {
  size_t length = strspn(text, DIGITS);
  return length >= TELLING_DIGITS && !text[length + strspn(text + length, " \t\r")];
}

bool fm_quotes_secret(const char *text, const char *secret) {
  for (size_t length = strlen(secret); *text; text++)
    for (size_t at = 0; at + TELLING_DIGITS <= length; at++)
      if (strncasecmp(text, secret + at, TELLING_DIGITS) == 0) return true;
  return false;
}
