/* Keyed hashes of what survives when a text is rendered and copied. See docs/format.md. */
#include "key/key.h"
#include "units/letters.h"
#include "units/unicode.h"

#include <stdlib.h>
#include <string.h>

enum { RUN = 15, FEWEST_LETTERS = 64, FIRST_SYLLABIC = 0x3040 };

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
static bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
static bool is_in_language_name(char byte) {
  return is_digit(byte) || (unsigned)(byte | 32) - 'a' < 26 || (byte && strchr("+#_-", byte));
}

static bool starts_with(const char *text, size_t left, const char *start) {
  return left >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

/* The bytes here of Markdown that is never shown: a link's address, a block's language, a break.
 * No address ends before `*no_address_before`, which keeps the search linear. */
static size_t unseen_markup(const char *text, size_t left, const char **no_address_before) {
  size_t end;
  if (starts_with(text, left, "](") && text >= *no_address_before) {
    for (end = 2; end < left && text[end] != ')' && !is_space(text[end]);) end++;
    if (end < left && text[end] == ')') return end;
    *no_address_before = text + end;
  } else if (starts_with(text, left, "```")) {
    for (end = 3; end < left && is_in_language_name(text[end]);) end++;
    if (end < left && is_space(text[end])) return end;
  }
  return starts_with(text, left, "<br>") || starts_with(text, left, "<br/>") ? 3 : 0;
}

static size_t copy_what_is_shown(const char *text, size_t length, char *out) {
  const char *no_address_before = text;
  size_t kept = 0;
  for (size_t at = 0; at < length;) {
    size_t unseen = unseen_markup(text + at, length - at, &no_address_before);
    if (!unseen) out[kept++] = text[at];
    at += MAX(unseen, 1);
  }
  return kept;
}

static void close_link(fm_stream *link) {
  *link = (fm_stream){fm_stream_secret(link), {FM_DIGEST}, 1};
}

/* Returns the weight of what it hashed, in letters of an alphabet. */
static size_t hash(const flipmark_key *key, const char *folded, size_t length, bool with_digits,
                   char *hex, size_t hex_size) {
  fm_stream link = fm_stream_at(&key->secret, FM_DIGEST, with_digits, NULL, 0);
  close_link(&link);
  size_t weight = 0;
  for (size_t at = 0; at < length;) {
    fm_char next = fm_char_at(folded, at, length);
    if (with_digits || !is_digit(folded[at])) {
      link.message[link.length++] = next.code;
      weight += next.code >= FIRST_SYLLABIC ? 3 : 1;
    }
    if (link.length == 1 + RUN) close_link(&link);
    at += next.length;
  }
  close_link(&link);
  fm_secret_to_hex(&link.secret, hex_size / 2, hex);
  fm_wipe(&link, sizeof link);
  return weight;
}

bool flipmark_key_digest(const flipmark_key *key, const char *text, size_t length,
                         flipmark_digest *digest) {
  char *shown = malloc(length + 1);
  length = shown ? copy_what_is_shown(text, length, shown) : 0;
  size_t size = fm_fold_text(shown, length, NULL, 0);
  char *folded = malloc(size + 1);
  size = folded ? fm_fold_text(shown, length, folded, size) : 0;
  bool known =
      hash(key, folded, size, false, digest->letters, sizeof digest->letters) >= FEWEST_LETTERS;
  hash(key, folded, size, true, digest->numbers, sizeof digest->numbers);
  known &= !key->info.is_public;
  if (!known) *digest = (flipmark_digest){0};
  free(folded);
  free(shown);
  return known;
}
