/* From paths, or bytes in memory, to texts: one at a time, in order and in bounded memory.
 *
 * Plain text, CSV and JSON are read on the calling thread. Every other format is parsed by child
 * processes, which run ahead of the caller on several files at once and are kept for later readers.
 * So documents_next is cheap, and a parser's crash or hang is one file's error. */
#pragma once

#include <flipmark.h>
#include <sys/stat.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zeros are the defaults. What it points to must outlive the reader. */
typedef struct {
  const char *format; /* NULL: by content. "text" takes the bytes as they are; "jsonl", "csv"... */
  const char *field;  /* A column, or a JSON path such as a.b[].c. NULL: `text`, or a chat's. */
  const char *encoding;      /* Of text with no byte-order mark. NULL: UTF-8. */
  bool with_prompts;         /* Read the member or column `prompt` too. */
  size_t threads;            /* How many files may be parsed at once. */
  bool is_upload;            /* A stranger sent it, so the limits are tighter. */
  const struct stat *output; /* The file that results go to, which is never read. */
  /* Asked ten times a second while the reader waits. Once it is true, there are no more items. */
  bool (*is_cancelled)(void *context);
  void *context;
} document_options;

typedef enum {
  ITEM_TEXT,
  ITEM_IDS,
  ITEM_ERROR,  /* It may hold a text, which was not read. */
  ITEM_SKIPPED /* It is none of the user's texts: a key, a report, a hidden file, a mail's logo. */
} item_kind;

/* Each pointer is NULL, or its own block of malloc's. */
typedef struct {
  item_kind kind;
  /* Valid UTF-8 with no controls: "a.txt", "rows.jsonl:7", "all.zip/a.docx", "a.xlsx:Sheet1!C3",
   * "in.mbox:2/essay.pdf", "chat.jsonl:7:messages[1]". */
  char *source;
  char *text; /* Valid UTF-8, with a NUL after it. */
  flipmark_token *ids;
  size_t length; /* In bytes or ids. */
  char *message; /* Of an error, the cause and the way out. Of a skip, the reason. */
  char *prompt;
  uint32_t *page_starts; /* Page or slide i + 1 starts at this byte of the text. */
  size_t page_count;
  flipmark_markup
      *markups; /* In order of offset. With them put back, the text is a second form to test. */
  size_t markup_count;
  bool named;          /* It is all of a file that the user named, and no part of a corpus. */
  uint64_t bytes_read; /* From all inputs so far, for a progress bar. */
} document_item;

/* For one thread at a time. */
typedef struct document_reader document_reader;

/* "-" is standard input, and folders are read in name order. These two fail only for bad options or
 * for want of memory: an input's faults are items. The paths, name and bytes must outlive it. */
flipmark_status documents_open(const char *const *paths, size_t count,
                               const document_options *options, document_reader **reader);
flipmark_status documents_open_bytes(const char *name, const void *bytes, size_t length,
                                     const document_options *options, document_reader **reader);
/* False after the last item. Every input gives at least one. Pass each to document_item_free. */
bool documents_next(document_reader *reader, document_item *item);
/* After the last item: whether the reader stopped early, for want of memory. */
flipmark_status documents_status(const document_reader *reader);
/* Whether the next item may have to wait for a pipe or a slow parser. */
bool documents_may_block(const document_reader *reader);
/* The size of all inputs, or 0 if a pipe hides it. It walks the folders. */
uint64_t documents_total_bytes(const document_reader *reader);
void documents_close(document_reader *reader);

void document_item_free(document_item *item);

#ifdef __cplusplus
}
#endif
