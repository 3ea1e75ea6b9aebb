/* The HTML of a report: no script, and nothing to fetch. */
#pragma once

#include "corpus/tally.h"

void page_print_start(FILE *out, const tally *count, double alpha, size_t shortened,
                      size_t unlisted);
/* A detailed entry has the text, each token's evidence and a curve. */
void page_print_entry(FILE *out, const checked_item *checked, const char *note, bool detailed);
void page_print_paragraph(FILE *out, const char *text);
void page_print_end(FILE *out);
