/* The signed result, as docs/service.md fixes it. Each format must verify in every later release.
 */
#pragma once

#include "documents/documents.h"

#include <sodium.h>
#include <stdio.h>

#define SIGNED_FORMAT_FAMILY "flipmark-signed-result-"
#define SIGNED_FORMAT_OF_TEXT "flipmark-signed-result-1"
#define SIGNED_FORMAT_OF_FILE "flipmark-signed-result-2"
/* Of a file: no mark was found, but a part was not read. */
#define VERDICT_INCOMPLETE "incomplete"

/* In the order in which they are signed. */
typedef enum {
  SIGNED_FORMAT_NAME,
  SIGNED_INPUT,
  SIGNED_SHA256,
  SIGNED_EXTENSION, /* These four are a file's alone. */
  SIGNED_TEXTS,
  SIGNED_UNREAD,
  SIGNED_SKIPPED,
  SIGNED_VERDICT,
  SIGNED_ALPHA,
  SIGNED_DETECTOR,
  SIGNED_TIME,
  SIGNED_PUBLIC_KEY,
  SIGNED_SIGNATURE,
  SIGNED_FIELDS
} signed_field;

extern const char *const signed_field_names[SIGNED_FIELDS];

typedef struct {
  const char *values[SIGNED_FIELDS]; /* NULL for those that its format lacks. */
} signed_result;

typedef struct {
  const char *name;
  size_t texts, unread, skipped;
} signed_file;

typedef struct {
  const document_item *input; /* A file's bytes are its text. */
  const signed_file *file;    /* Or NULL. */
  const char *verdict, *alpha, *detector;
} signed_claim;

enum { HEX_32_SIZE = 65 }; /* 32 bytes in hex, and a NUL. */

typedef struct {
  uint8_t secret[crypto_sign_SECRETKEYBYTES];
  char public_key[HEX_32_SIZE];
} signing_key;

/* False unless the text is exactly that many bytes, in hex of either case. */
bool read_hex(const char *text, uint8_t *bytes, size_t count);
/* The SHA-256 of a row's text or ids. */
void signed_digest(const document_item *input, char digest[HEX_32_SIZE]);
/* Prints one JSON object, dated now. */
void signed_print(FILE *out, const signing_key *key, const signed_claim *claim);
bool signed_format_has(bool of_file, signed_field field);
/* Whether the key that the result names did sign it. */
bool signed_holds(const signed_result *result);
