#include "tag.h"
#include "checker.h"
#include "command.h"
#include "load_keys.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int print_tagged(const flipmark_key *key, const document_item *input) {
  if (input->kind == ITEM_ERROR) return fail("%s: %s", input->source, input->message);
  if (!input->named || !input->text) return fail("tag takes one file, not a folder");
  size_t length = without_last_line_ends(input->text, input->length);
  if (!length) return fail("%s: there is no text to tag", input->source);
  char line[FLIPMARK_TAG_SIZE];
  if (flipmark_tag_make(key, input->text, length, line)) return fail("%s", flipmark_last_error());
  if (isatty(STDOUT_FILENO)) {
    print_inert(stdout, input->text, length);
  } else {
    fwrite(input->text, 1, length, stdout);
  }
  const char *line_end = strstr(input->text, "\r\n") ? "\r\n" : "\n";
  printf("%s%s%s", line_end, line, line_end);
  return EXIT_SUCCESS;
}

static int tag_file(const flipmark_key *key, const char *path, const char *encoding) {
  document_options options = {.format = "text", .encoding = encoding};
  document_reader *reader;
  if (documents_open(&path, 1, &options, &reader)) return fail("%s", flipmark_last_error());
  document_item input = {0};
  int status = documents_next(reader, &input) ? print_tagged(key, &input)
                                              : fail("tag takes one file, not a folder");
  document_item_free(&input);
  documents_close(reader);
  return status;
}

static int run(const arguments *given) {
  if (!argument(given, "key")) return fail("name a key with -k; 'flipmark keygen' makes one");
  if (given->operand_count != 1) return fail("name one file to tag, or - for standard input");
  flipmark_key *key = load_key(argument(given, "key"));
  if (!key) return EXIT_ERROR;
  const flipmark_key_info *info = flipmark_key_describe(key);
  int status = info->fingerprint || info->words
                   ? tag_file(key, given->operands[0], argument(given, "encoding"))
                   : fail("this key is for token ids only, so 'flipmark detect' would read no text "
                          "with it; make one with 'flipmark keygen --words' or '--tokenizer'");
  flipmark_key_free(key);
  return status;
}

const command tag_command = {
    .name = "tag",
    .summary = "append a line that proves a text unaltered",
    .usage = "-k KEY FILE",
    .description =
        "Prints the text in UTF-8, then a line with its message authentication code, which\n"
        "'flipmark detect' checks. This is no watermark: anyone can delete the line, and\n"
        "any edit voids it. Under a key from 'keygen --public' the line is a signature, which\n"
        "the public file verifies, and which survives wrapping and Markdown's emphasis.",
    .options = (const option_spec[]){{"key", 'k', "FILE", "the key", false},
                                     {"encoding", 0, "NAME", "the file's encoding (UTF-8)", false},
                                     {0}},
    .examples = "flipmark tag -k my.key notice.txt > tagged.txt\n"
                "flipmark detect -k my.key tagged.txt\n",
    .run = run,
};
