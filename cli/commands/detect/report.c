#include "report.h"
#include "allocate.h"
#include "documents/content.h"
#include "documents/walk.h"
#include "output.h"
#include "page.h"
#include "whole_file.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Bytes of the page, so that a browser can open the report of any corpus. Marked texts have their
 * own share, which the others cannot use up. */
enum { DETAIL_BUDGET = 8 << 20, LISTING_BUDGET = 12 << 20 };

struct html_report {
  char *path;
  FILE *entries; /* Nameless, so that an interrupted run leaves nothing behind. */
  int write_error;
  long spent[2];
  size_t shortened, unlisted;
};

static bool is_earlier_report(const char *path) {
  char start[REPORT_HEAD + 1] = "";
  FILE *file = fopen(path, "r");
  if (!file) return false;
  bool matches = fread(start, 1, sizeof start - 1, file) && is_report(start);
  fclose(file);
  return matches;
}

static const char *why_not_replace(const char *path, char *const *inputs) {
  struct stat existing, input;
  if (!*path || strcmp(path, "-") == 0) return "it takes the name of a file";
  if (lstat(path, &existing) != 0) return errno == ENOENT ? NULL : strerror(errno);
  for (; *inputs; inputs++) {
    bool found = (strcmp(*inputs, "-") ? stat(*inputs, &input) : fstat(STDIN_FILENO, &input)) == 0;
    if (found && is_same_file(&input, &existing)) return "it is also an input; choose another name";
  }
  if (S_ISREG(existing.st_mode) && is_earlier_report(path)) return NULL;
  return "it exists and is no flipmark report; choose another name";
}

html_report *report_start(const char *path, char *const *inputs) {
  html_report *self = must_have(calloc(1, sizeof *self));
  char *scratch = formatted("%s", path);
  self->path = formatted("%s", path);
  const char *problem = why_not_replace(path, inputs);
  if (!problem && (access(dirname(scratch), W_OK) != 0 || !(self->entries = tmpfile())))
    problem = strerror(errno);
  free(scratch);
  if (!problem) return self;
  fail("--html %s: %s", path, problem);
  report_free(self);
  return NULL;
}

FILE *report_body(html_report *self) { return self->entries; }

void report_add(html_report *self, const checked_item *checked, const char *note) {
  const flipmark_result *result = checked->finding->result;
  long *spent = &self->spent[result && result->verdict == FLIPMARK_MARKED];
  if (*spent > LISTING_BUDGET) {
    self->unlisted++;
    return;
  }
  bool detailed = *spent <= DETAIL_BUDGET;
  self->shortened += !detailed;
  long before = ftell(self->entries);
  page_print_entry(self->entries, checked, note, detailed);
  if (ferror(self->entries) && !self->write_error) self->write_error = errno;
  *spent += ftell(self->entries) - before;
}

typedef struct {
  const html_report *report;
  const tally *count;
  double alpha;
} page_contents;

static bool write_page(FILE *out, const void *context) {
  const page_contents *page = context;
  FILE *entries = page->report->entries;
  page_print_start(out, page->count, page->alpha, page->report->shortened, page->report->unlisted);
  if (fseek(entries, 0, SEEK_SET) != 0) return false;
  char block[1 << 16];
  while (!feof(entries) && !ferror(entries))
    fwrite(block, 1, fread(block, 1, sizeof block, entries), out);
  page_print_end(out);
  return !ferror(entries);
}

bool report_save(html_report *self, const tally *count, double alpha) {
  const char *problem = why_not_replace(self->path, (char *const[]){NULL});
  if (problem) return !fail("--html %s: %s", self->path, problem);
  if (self->write_error)
    return !fail("--html %s: no report was written, for want of a temporary file: %s", self->path,
                 strerror(self->write_error));
  return whole_file(self->path, FILE_PRIVATE | FILE_REPLACES, write_page,
                    &(page_contents){self, count, alpha}) ||
         !fail("--html %s: no report was written: %s", self->path, strerror(errno));
}

void report_free(html_report *self) {
  if (!self) return;
  if (self->entries) fclose(self->entries);
  free(self->path);
  free(self);
}
