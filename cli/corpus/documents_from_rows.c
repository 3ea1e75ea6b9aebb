/* documents.h on the reader of rows, until text/documents implements it. */
#include "common.h"
#include "documents/documents.h"
#include "documents/rows.h"

#include <strings.h>

flipmark_status documents_open(const char *const *paths, size_t count,
                               const document_options *options, document_reader **reader) {
  static const char *const names[] = {
      [FORMAT_TEXT] = "text", [FORMAT_JSON_LINES] = "jsonl", [FORMAT_CSV] = "csv"};
  row_options input = {FORMAT_AUTO, options->field, options->encoding, options->with_prompts};
  for (row_format each = FORMAT_TEXT; options->format && each <= FORMAT_CSV; each++)
    if (strcasecmp(options->format, names[each]) == 0) input.format = each;
  if (options->format && input.format == FORMAT_AUTO)
    return TEXT_FAIL(ARGUMENT, "--format takes text, jsonl or csv, not '%s'", options->format);
  *reader = (document_reader *)rows_open(paths, count, &input);
  return *reader ? FLIPMARK_OK : TEXT_FAIL(ARGUMENT, "nothing was read");
}

bool documents_next(document_reader *reader, document_item *item) {
  row next;
  if (!rows_next((row_reader *)reader, &next)) return false;
  *item = (document_item){.kind = next.error ? ITEM_ERROR
                                  : next.ids ? ITEM_IDS
                                             : ITEM_TEXT,
                          .source = next.source,
                          .text = next.text,
                          .ids = next.ids,
                          .length = next.length,
                          .message = next.error,
                          .prompt = next.prompt,
                          .named = next.named,
                          .bytes_read = next.bytes_read};
  return true;
}

flipmark_status documents_status(const document_reader *reader) {
  (void)reader;
  return FLIPMARK_OK;
}

bool documents_may_block(const document_reader *reader) {
  return rows_may_block((const row_reader *)reader);
}

uint64_t documents_total_bytes(const document_reader *reader) {
  return rows_total_bytes((const row_reader *)reader);
}

void documents_close(document_reader *reader) { rows_close((row_reader *)reader); }

void document_item_free(document_item *item) {
  row_free(
      &(row){item->source, item->text, item->ids, .prompt = item->prompt, .error = item->message});
}
