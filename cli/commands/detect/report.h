/* The page that --html writes. The file appears whole, at the end, or not at all. */
#pragma once

#include "corpus/tally.h"

typedef struct html_report html_report;

/* Refuses to replace an input, or any file but an earlier report. On failure it prints the cause
 * and returns NULL. */
html_report *report_start(const char *path, char *const *inputs);
/* Takes HTML, which goes before the entries that are added later. */
FILE *report_body(html_report *self);
void report_add(html_report *self, const checked_item *checked, const char *note);
/* On failure it prints the cause. */
bool report_save(html_report *self, const tally *count, double alpha);
void report_free(html_report *self);
