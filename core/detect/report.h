/* What a test tells of a text beside its p-value. */
#pragma once

#include "stats/stretches.h"

typedef struct {
  double most_ln_p;            /* What the test's ln p must reach to be a verdict. */
  fm_stretches *spans;         /* Empty at first. Gets ranges of units, in order. */
  flipmark_evidence *evidence; /* One for each unit, or NULL. Those that were scored get filled. */
} fm_report;
