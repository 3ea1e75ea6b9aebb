/* The reader of text files, JSON Lines and CSV. The first byte chooses its options. */
#include "documents/json_row.h"
#include "scratch_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!size) return 0;
  row_options options = {(row_format)(*data % 4), *data & 4 ? "body" : NULL,
                         *data & 8 ? "UTF-16" : NULL, *data & 16};
  const char *paths[] = {scratch_file(data + 1, size - 1)};
  row_reader *reader = rows_open(paths, 1, &options);
  for (row each; rows_next(reader, &each); row_free(&each)) {
    if (!!each.text + !!each.ids + !!each.error != 1) abort();
    if (each.text && (each.text[each.length] || !is_utf8(each.text, each.length))) abort();
  }
  rows_close(reader);
  return 0;
}
