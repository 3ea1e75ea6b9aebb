/* From a path to findings, on the caller's thread. */
#include "checker.h"
#include "common.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void hide_secret_in_path(char *path) {
  struct stat status;
  if (lstat(path, &status) != 0) flipmark_hide_secrets(path);
}

typedef struct {
  const flipmark_detector_options *options;
  bool has_stopped;
} progress_watch;

static bool is_cancelled(void *context) {
  progress_watch *watch = context;
  const flipmark_detector_options *options = watch->options;
  if (options->progress && !watch->has_stopped)
    watch->has_stopped = !options->progress(options->progress_self, 0);
  return watch->has_stopped;
}

static flipmark_status check_all(flipmark_checker *checker, document_reader *reader,
                                 flipmark_report *report, void *self) {
  for (document_item item; documents_next(reader, &item);) {
    const flipmark_finding *finding;
    flipmark_status status = check_item(checker, &item, 1, &finding);
    bool goes_on = !status && report(self, finding);
    document_item_free(&item);
    if (!goes_on) return status;
  }
  return documents_status(reader);
}

flipmark_status flipmark_check_file(flipmark_checker *checker, const char *path,
                                    const flipmark_file_options *options, flipmark_report *report,
                                    void *self) {
  TEXT_REQUIRE(checker);
  TEXT_REQUIRE(path);
  TEXT_REQUIRE(report);
  flipmark_file_options file;
  if (!text_adopt(&file, sizeof file, options)) return TEXT_FAIL_SIZE(flipmark_file_options);
  char *name = strdup(path);
  if (!name) return TEXT_FAIL_MEMORY();
  if (!file.bytes) hide_secret_in_path(name);
  progress_watch watch = {.options = checker_options(checker)};
  document_options reading = {.format = file.format,
                              .field = file.field,
                              .encoding = file.encoding,
                              .is_cancelled = is_cancelled,
                              .context = &watch};
  document_reader *reader = NULL;
  flipmark_status status =
      file.bytes ? documents_open_bytes(name, file.bytes, file.length, &reading, &reader)
                 : documents_open((const char *const *)&name, 1, &reading, &reader);
  if (!status) status = check_all(checker, reader, report, self);
  if (!status && watch.has_stopped) status = TEXT_FAIL(CANCELLED, "the check was cancelled");
  if (reader) documents_close(reader);
  free(name);
  return status;
}
