/* The shares of a survey's answers in which the mark was found, and what follows from them. */
#pragma once

#include "survey.h"

typedef struct {
  const survey *results;
  size_t long_tokens; /* Shorter answers are shown, but not judged. */
  double expected;
} summary;

/* By length, for each temperature and each way of asking. */
void summary_print_table(FILE *out, const summary *self, bool as_html);
/* Returns the exit status, and gives its reason as a sentence to free. */
int summary_judge(const summary *self, char **sentence);
