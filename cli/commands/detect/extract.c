#include "extract.h"
#include "corpus/job.h"
#include "output.h"

#include <stdlib.h>
#include <unistd.h>

static void print_ids(const document_item *item) {
  putchar('[');
  for (size_t i = 0; i < item->length; i++) printf("%s%d", i ? ", " : "", item->ids[i]);
  putchar(']');
}

static void print_row(const document_item *item) {
  fputs("{\"source\": ", stdout);
  print_json_string(stdout, item->source);
  if (item->kind == ITEM_TEXT) {
    fputs(", \"text\": ", stdout);
    print_json_bytes(stdout, item->text, item->length);
  } else {
    fputs(", \"ids\": ", stdout);
    print_ids(item);
  }
  puts("}");
}

/* A lone text gets nothing around it, so that spans count in the output as it is. */
static void print_text(const document_item *item, bool is_alone) {
  if (!is_alone) printf("==> %s <==\n", item->source);
  if (item->kind == ITEM_IDS) {
    print_ids(item);
  } else if (isatty(STDOUT_FILENO)) {
    print_inert(stdout, item->text, item->length);
  } else {
    fwrite(item->text, 1, item->length, stdout);
  }
  if (!is_alone) fputs("\n\n", stdout);
}

int extract(const arguments *given) {
  document_reader *reader = open_inputs(given);
  if (!reader) return EXIT_ERROR;
  int status = EXIT_SUCCESS;
  bool any = false;
  for (document_item item; !ferror(stdout) && documents_next(reader, &item);) {
    if (item.kind == ITEM_ERROR) {
      status = fail("%s: %s", item.source, item.message);
    } else if (item.kind == ITEM_SKIPPED) {
      say("%s: skipped: %s", item.source, item.message);
    } else if (argument(given, "json")) {
      print_row(&item);
    } else {
      print_text(&item, item.named && given->operand_count == 1);
    }
    any |= item.kind != ITEM_SKIPPED;
    document_item_free(&item);
  }
  if (documents_status(reader)) status = fail("%s", flipmark_last_error());
  documents_close(reader);
  return any || status ? status : fail("the input holds no text");
}
