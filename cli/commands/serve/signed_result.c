#include "signed_result.h"
#include "documents/content.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

enum { MOST_VALUE = 128, MESSAGE_SIZE = SIGNED_FIELDS * (MOST_VALUE + 16) };

const char *const signed_field_names[SIGNED_FIELDS] = {
    "format",  "input", "sha256",   "extension", "texts",      "unread",   "skipped",
    "verdict", "alpha", "detector", "time",      "public_key", "signature"};

bool read_hex(const char *text, uint8_t *bytes, size_t count) {
  return strlen(text) == 2 * count &&
         sodium_hex2bin(bytes, count, text, 2 * count, NULL, NULL, NULL) == 0;
}

void signed_digest(const document_item *input, char digest[HEX_32_SIZE]) {
  crypto_hash_sha256_state state;
  crypto_hash_sha256_init(&state);
  if (input->text) crypto_hash_sha256_update(&state, (const uint8_t *)input->text, input->length);
  for (size_t i = 0; !input->text && i < input->length; i++) {
    uint32_t id = (uint32_t)input->ids[i];
    const uint8_t little_endian[] = {id & 255, id >> 8 & 255, id >> 16 & 255, id >> 24};
    crypto_hash_sha256_update(&state, little_endian, sizeof little_endian);
  }
  uint8_t bytes[crypto_hash_sha256_BYTES];
  crypto_hash_sha256_final(&state, bytes);
  sodium_bin2hex(digest, HEX_32_SIZE, bytes, sizeof bytes);
}

static size_t write_message(const signed_result *result, char message[MESSAGE_SIZE]) {
  size_t length = 0;
  for (signed_field field = 0; field < SIGNED_SIGNATURE; field++)
    if (result->values[field])
      length += (size_t)snprintf(message + length, MESSAGE_SIZE - length, "%s=%s\n",
                                 signed_field_names[field], result->values[field]);
  return length;
}

bool signed_format_has(bool of_file, signed_field field) {
  return of_file || field < SIGNED_EXTENSION || field > SIGNED_SKIPPED;
}

/* The caller names the file, and the name's end can change how it is read: "csv", "jsonl.gz". So
 * that is signed, but not the rest, which may be a person's name. */
static void find_extension(const char *name, char extension[MOST_VALUE + 1]) {
  size_t end = strlen(name), start = end;
  for (size_t at = end, part_end = end; at && end - at < MOST_VALUE;) {
    if (isalnum((unsigned char)name[--at])) continue;
    if (name[at] != '.') break;
    start = at + 1;
    if (!is_listed(name + start, part_end - start, "gz gzip zst zstd")) break;
    part_end = at;
  }
  for (size_t i = start; i <= end; i++)
    extension[i - start] = (char)tolower((unsigned char)name[i]);
}

void signed_print(FILE *out, const signing_key *key, const signed_claim *claim) {
  char digest[HEX_32_SIZE], date[32], message[MESSAGE_SIZE], digits[2 * crypto_sign_BYTES + 1];
  char extension[MOST_VALUE + 1], counts[3][24];
  signed_digest(claim->input, digest);
  time_t now = time(NULL);
  strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &(struct tm){0}));
  signed_result result = {{SIGNED_FORMAT_OF_TEXT, claim->input->text ? "text" : "ids", digest,
                           [SIGNED_VERDICT] = claim->verdict, claim->alpha, claim->detector, date,
                           key->public_key, digits}};
  if (claim->file) {
    const size_t numbers[] = {claim->file->texts, claim->file->unread, claim->file->skipped};
    for (size_t i = 0; i < 3; i++) {
      snprintf(counts[i], sizeof *counts, "%zu", numbers[i]);
      result.values[SIGNED_TEXTS + i] = counts[i];
    }
    find_extension(claim->file->name, extension);
    result.values[SIGNED_EXTENSION] = extension;
    result.values[SIGNED_FORMAT_NAME] = SIGNED_FORMAT_OF_FILE;
    result.values[SIGNED_INPUT] = "file";
  }
  uint8_t signature[crypto_sign_BYTES];
  size_t length = write_message(&result, message);
  crypto_sign_detached(signature, NULL, (const uint8_t *)message, length, key->secret);
  sodium_bin2hex(digits, sizeof digits, signature, sizeof signature);
  for (signed_field field = 0; field < SIGNED_FIELDS; field++)
    if (result.values[field])
      fprintf(out, "%s\"%s\": \"%s\"", field ? ", " : "{", signed_field_names[field],
              result.values[field]);
  fputc('}', out);
}

/* With no newline in a value, one message has one reading. */
static bool is_plain(const char *value) {
  size_t length = strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789TZ:.-");
  return !value[length] && length <= MOST_VALUE;
}

bool signed_holds(const signed_result *result) {
  for (signed_field field = 0; field < SIGNED_FIELDS; field++)
    if (result->values[field] && !is_plain(result->values[field])) return false;
  uint8_t public_key[crypto_sign_PUBLICKEYBYTES], signature[crypto_sign_BYTES];
  char message[MESSAGE_SIZE];
  size_t length = write_message(result, message);
  return read_hex(result->values[SIGNED_PUBLIC_KEY], public_key, sizeof public_key) &&
         read_hex(result->values[SIGNED_SIGNATURE], signature, sizeof signature) &&
         crypto_sign_verify_detached(signature, (const uint8_t *)message, length, public_key) == 0;
}
