/* A finding in a few words, for the terminal and the page. They are inert in HTML. */
#pragma once

#include <flipmark_text.h>
#include <stdio.h>

/* Such as "p = 3.1e-19, pf key 0123456789abcdef, payload 7, 212 tokens". */
void print_facts(FILE *out, const flipmark_finding *found, const flipmark_result *result);
/* Such as " at characters 0-472 (page 1), 28% of the text", or nothing. */
void print_places(FILE *out, const flipmark_finding *found, const flipmark_result *result);
/* "; also marked (FACTS) PLACES" for each further key that was found. */
void print_further_keys(FILE *out, const flipmark_finding *found);

typedef struct {
  size_t start, end; /* In bytes of a text, or in ids. */
} stretch;

/* What the spans of all the keys cover, in order and apart. The caller frees it. */
stretch *marked_stretches(const flipmark_finding *found, size_t *count);
