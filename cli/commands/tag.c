#include "check/mac.h"
#include "command.h"
#include "documents/rows.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int print_tagged(const flipmark_key *key, const row *input) {
  if (input->error) return fail("%s: %s", input->source, input->error);
  if (!input->named) return fail("tag takes one file, not a folder");
  size_t length = without_last_line_ends(input->text, input->length);
  if (!length) return fail("%s: there is no text to tag", input->source);
  char line[TAG_LINE_SIZE];
  tag_make(key, input->text, length, line);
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
  row_reader *reader =
      rows_open(&path, 1, &(row_options){.format = FORMAT_TEXT, .encoding = encoding});
  if (!reader) return EXIT_ERROR;
  row input;
  int status = rows_next(reader, &input) ? print_tagged(key, &input)
                                         : fail("tag takes one file, not a folder");
  row_free(&input);
  rows_close(reader);
  return status;
}

static int run(const arguments *given) {
  if (!argument(given, "key")) return fail("name a key with -k; 'flipmark keygen' makes one");
  if (given->operand_count != 1) return fail("name one file to tag, or - for standard input");
  flipmark_key *key;
  if (flipmark_key_load(argument(given, "key"), &key)) return fail("%s", flipmark_last_error());
  int status = flipmark_key_describe(key)->fingerprint
                   ? tag_file(key, given->operands[0], argument(given, "encoding"))
                   : fail("this key is for token ids only, so 'flipmark detect' would read no text "
                          "with it; make one with 'flipmark keygen --tokenizer'");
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
        "any edit voids it.",
    .options = (const option_spec[]){{"key", 'k', "FILE", "the key", false},
                                     {"encoding", 0, "NAME", "the file's encoding (UTF-8)", false},
                                     {0}},
    .examples = "flipmark tag -k my.key notice.txt > tagged.txt\n"
                "flipmark detect -k my.key tagged.txt\n",
    .run = run,
};
