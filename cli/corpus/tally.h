/* How each input ended: with a verdict, with an error, or skipped. */
#pragma once

#include "pipeline.h"

#include <stdio.h>

typedef struct {
  size_t verdicts[FLIPMARK_TOO_SHORT + 1];
  size_t texts; /* Those with a verdict. */
  size_t errors, skipped, altered_tags;
  size_t logged; /* Those that are, whole, a response in a server's log. */
} tally;

/* Counts an item, and says on stderr why it has no verdict, if it has none. */
void tally_add(tally *self, const checked_item *checked);
/* The count in words, beside what chance would give. It is inert in HTML. */
void tally_print(FILE *out, const tally *self, double alpha);
/* An error if there was no input at all. */
int tally_exit_status(const tally *self);
