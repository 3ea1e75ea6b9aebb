#include "allocate.h"
#include "command.h"
#include "documents/json.h"
#include "documents/stream.h"
#include "output.h"
#include "signed_result.h"
#include "small_file.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_INVALID = 1 };

/* What was given is never echoed, since it may be a secret given by mistake. */
static bool read_public_key(const char *given, char digits[HEX_32_SIZE]) {
  uint8_t bytes[crypto_sign_PUBLICKEYBYTES];
  char text[SMALL_FILE_SIZE];
  if (!given) return !fail("give the service's public key, or a file that holds it, with -p");
  if (!read_hex(given, bytes, sizeof bytes)) {
    if (!small_file_read(given, text))
      return !fail("--public-key is not 64 hex digits, nor a readable file: %s", strerror(errno));
    if (!read_hex(text, bytes, sizeof bytes))
      return !fail("%s is not a public key, which is 64 hex digits; the service shows its own at "
                   "/v1/public-key",
                   given);
  }
  sodium_bin2hex(digits, HEX_32_SIZE, bytes, sizeof bytes);
  return true;
}

static int invalid(const char *cause) {
  printf("NOT VALID: %s.\n", cause);
  return EXIT_INVALID;
}

/* Every byte counts, a byte-order mark too, so this is not the reader of rows. */
static bool read_exactly(const char *path, document_item *out) {
  FILE *file = strcmp(path, "-") == 0 ? fdopen(STDIN_FILENO, "rb") : fopen(path, "rb");
  if (!file) {
    fail("cannot read %s: %s", path, strerror(errno));
    return false;
  }
  size_t capacity = 0;
  do {
    out->text = make_room(out->text, &capacity, out->length + STREAM_BLOCK + STREAM_PADDING, 1);
    out->length += fread(out->text + out->length, 1, STREAM_BLOCK, file);
  } while (!feof(file) && !ferror(file) && out->length <= FLIPMARK_TEXT_LIMIT);
  const char *problem = ferror(file) ? strerror(errno) : feof(file) ? NULL : TEXT_TOO_LONG;
  memset(out->text + out->length, 0, STREAM_PADDING);
  fclose(file);
  return !problem || !fail("cannot read %s: %s", path, problem);
}

static bool digest_file(const char *path, bool of_ids, char digest[HEX_32_SIZE]) {
  document_item file = {0}, parsed = {0};
  bool done = read_exactly(path, &file);
  if (done && of_ids) {
    json_tree tree = {0};
    size_t start = byte_order_mark(file.text, file.length);
    json_row_read(&tree, file.text + start, file.length - start, &parsed);
    json_free(&tree);
    if (!parsed.ids)
      done = !fail("the result is about token ids, so %s must hold {\"ids\": [...]}", path);
  }
  if (done) signed_digest(of_ids ? &parsed : &file, digest);
  document_item_free(&file);
  document_item_free(&parsed);
  return done;
}

static void explain(const char *const *values) {
  const char *input = values[SIGNED_INPUT], *extension = values[SIGNED_EXTENSION];
  printf("Valid: at %s, detector %s gave %s %s the verdict \"%s\", at alpha %s.\n",
         values[SIGNED_TIME], values[SIGNED_DETECTOR], strcmp(input, "ids") ? "this" : "these",
         input, values[SIGNED_VERDICT], values[SIGNED_ALPHA]);
  if (extension)
    printf("It was sent with %s%s. Texts tested: %s. Parts not read: %s. Skipped: %s.\n",
           *extension ? "the extension ." : "no extension", extension, values[SIGNED_TEXTS],
           values[SIGNED_UNREAD], values[SIGNED_SKIPPED]);
  if (strcmp(values[SIGNED_VERDICT], VERDICT_INCOMPLETE) == 0)
    puts("No mark was found in what was read, but the rest may hold one.");
  if (strcmp(values[SIGNED_VERDICT], flipmark_verdict_name(FLIPMARK_MARKED)) != 0)
    puts("This does not mean that a person wrote the text.");
}

static int judge(const json_t *document, bool of_file, const char *public_key,
                 const char *text_path) {
  signed_result result = {0};
  const char **values = result.values;
  size_t fields = 0;
  for (signed_field field = 0; field < SIGNED_FIELDS; field++) {
    if (!signed_format_has(of_file, field)) continue;
    if (!(values[field] = json_string_value(json_object_get(document, signed_field_names[field]))))
      return invalid("a field is missing, or is not a string");
    fields++;
  }
  if (json_object_size(document) != fields) return invalid("a field has been added");
  if (!signed_holds(&result)) return invalid("the result has changed since it was signed");
  if (strcmp(values[SIGNED_PUBLIC_KEY], public_key) != 0)
    return invalid("the result was signed with another key");
  bool of_ids = strcmp(values[SIGNED_INPUT], "ids") == 0;
  char digest[HEX_32_SIZE];
  if (!digest_file(text_path, of_ids, digest)) return EXIT_ERROR;
  if (strcmp(values[SIGNED_SHA256], digest) != 0)
    return invalid(of_ids    ? "these are not the ids that were checked"
                   : of_file ? "this is not the file that was checked. Every byte counts, so a "
                               "copy that was saved again is another file"
                             : "this is not the text that was checked. Every byte counts: line "
                               "ends, a last newline and a byte-order mark too");
  explain(values);
  return EXIT_SUCCESS;
}

static int verify(const char *public_key, const char *result_path, const char *text_path) {
  char text[SMALL_FILE_SIZE];
  bool fits = small_file_read(result_path, text);
  if (!fits && errno != EFBIG) return fail("cannot read %s: %s", result_path, strerror(errno));
  json_error_t error;
  json_t *document = json_loads(fits ? text : "", JSON_REJECT_DUPLICATES, &error);
  const char *format = json_string_value(json_object_get(document, "format"));
  int status;
  if (!document && json_error_code(&error) == json_error_duplicate_key) {
    status = invalid("a field is there twice");
  } else if (json_object_get(document, "signed")) {
    status = fail("%s is a whole answer, and only its member 'signed' is signed; take that out, "
                  "as 'jq .signed' does",
                  result_path);
  } else if (!format || strncmp(format, SIGNED_FORMAT_FAMILY, strlen(SIGNED_FORMAT_FAMILY)) != 0) {
    status = fail("%s is not a signed result in UTF-8 JSON; name the result first, then the text",
                  result_path);
  } else if (strcmp(format, SIGNED_FORMAT_OF_TEXT) != 0 &&
             strcmp(format, SIGNED_FORMAT_OF_FILE) != 0) {
    status =
        fail("%s is in a format that this release does not know; upgrade flipmark", result_path);
  } else {
    status = judge(document, strcmp(format, SIGNED_FORMAT_OF_FILE) == 0, public_key, text_path);
  }
  json_decref(document);
  return status;
}

static int run(const arguments *given) {
  char public_key[HEX_32_SIZE];
  if (sodium_init() < 0) return fail("libsodium could not start");
  if (given->operand_count != 2) return fail("name the signed result, and then the text");
  if (!read_public_key(argument(given, "public-key"), public_key)) return EXIT_ERROR;
  return verify(public_key, given->operands[0], given->operands[1]);
}

const command verify_command = {
    .name = "verify",
    .summary = "check a result that 'flipmark serve' signed",
    .usage = "-p PUBLIC-KEY RESULT TEXT",
    .description =
        "Checks that the holder of a signing key gave this result for exactly this text or file.\n"
        "Get the public key from the service, not from whoever shows you the result.\n"
        "A TEXT of - is read from standard input. For token ids it holds {\"ids\": [...]}.\n"
        "\n"
        "Exit status: 0 if the result is valid, whatever its verdict, 1 if not, and 2 for an "
        "error.",
    .options =
        (const option_spec[]){
            {"public-key", 'p', "KEY", "64 hex digits, or a file that holds them", false}, {0}},
    .examples = "flipmark verify -p service.pub result.json essay.txt\n",
    .run = run,
};
