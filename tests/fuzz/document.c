/* Every format, in this process. The first byte chooses the options, and the second the name. */
#include "documents/input.h"
#include "documents/native/reader/parsers.h"

/* The zip's members are the input's pieces between \1\1, each a name and then \1 and its content.
 * No checksum stands between the fuzzer and the formats that are zips. */
typedef struct {
  zip_archive base;
  char *bytes;
  const char *names[32];
  plain_source sources[32];
} fake_zip;

static const char *describe(zip_archive *base, size_t index, uint64_t *size) {
  *size = ((fake_zip *)base)->sources[index].length;
  return ((fake_zip *)base)->names[index];
}

static void close_source(byte_source *source) { free(source); }

static byte_source *open_member(zip_archive *base, size_t index) {
  plain_source *source = malloc(sizeof *source);
  *source = ((fake_zip *)base)->sources[index];
  source->base.close = close_source;
  return &source->base;
}

static void close_zip(zip_archive *base) {
  free(((fake_zip *)base)->bytes);
  free(base);
}

static const char *open_fake_zip(whole_file file, zip_archive **archive) {
  fake_zip *self = calloc(1, sizeof *self);
  self->base = (zip_archive){0, describe, open_member, close_zip};
  self->bytes = strndup(file.bytes, file.length);
  for (char *name = strstr(self->bytes, "\1\1"), *content;
       name && (content = strchr(name + 2, '\1')) && self->base.count < ELEMENTS(self->names);) {
    *content++ = '\0';
    self->names[self->base.count] = name + 2;
    name = strstr(content, "\1\1");
    self->sources[self->base.count++] =
        plain_source_of(content, name ? (size_t)(name - content) : strlen(content), -1);
  }
  *archive = &self->base;
  return NULL;
}

static void check(void *taker, document_item *item) {
  (void)taker;
  if (!!item->text + !!item->ids + !!item->message != 1) abort();
  if (item->text && (item->text[item->length] || !is_utf8(item->text, item->length))) abort();
  for (size_t i = 0; i < item->markup_count; i++)
    if (item->markups[i].offset > item->length ||
        (i && item->markups[i].offset < item->markups[i - 1].offset))
      abort();
  for (size_t i = 0; i < item->page_count; i++)
    if (item->page_starts[i] > item->length) abort();
  document_item_free(item);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const names[] = {"", "a.txt", "a.csv", "a.json", "a.jsonl", "a.html", "a.eml"};
  static const char *const fields[] = {NULL, "body", "a[].b.*", "a[1]"};
  /* That would start a program for each input. pdf_layout.c has the rest. */
  if (size < 2 || find_word((const char *)data, size, "%PDF-")) return 0;
  document_options options = {.field = fields[*data % 4],
                              .encoding = *data & 4 ? "UTF-16" : NULL,
                              .with_prompts = *data & 8,
                              .is_upload = true};
  host_parsers parsers = NATIVE_PARSERS;
  parsers.open_zip = open_fake_zip;
  json_tree json = {0};
  reading job = {.options = &options, .parsers = &parsers, .json = &json, .take = check};
  plain_source source = plain_source_of((const char *)data + 2, size - 2, -1);
  input in = {
      .job = &job, .source = "a", .name = names[data[1] % ELEMENTS(names)], .descriptor = -1};
  input_start(&in, &source.base);
  while (input_step(&in)) continue;
  input_end(&in);
  json_free(&json);
  if (!job.delivered) abort();
  return 0;
}
