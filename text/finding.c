#include "finding.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(FLIPMARK_FINDING_EXPLANATION_SIZE >= FLIPMARK_EXPLANATION_SIZE + 128,
               "a tag's meaning fits after any explanation");

static const struct {
  const char *name, *meaning;
} TAGS[] = {
    [FLIPMARK_TAG_ABSENT] = {NULL, ""},
    [FLIPMARK_TAG_VALID] = {"valid",
                            " The tag is valid: a holder of the key tagged exactly this text."},
    [FLIPMARK_TAG_ALTERED] = {"altered", " The tag does not match: the text or the tag was "
                                         "altered, so the tag counts for nothing."},
    [FLIPMARK_TAG_UNKNOWN_KEY] = {"unknown-key", " The tag names a key that was not given, so it "
                                                 "counts for nothing."},
};

const char *tag_name(flipmark_tag tag) { return TAGS[tag].name; }

const char *finding_scheme(const flipmark_finding *finding, const flipmark_result *result) {
  const flipmark_key_info *key = flipmark_key_describe(result->key);
  if (finding->by_tag) return "tag";
  return key->signs ? "signature" : key->scheme;
}

size_t finding_page(const flipmark_finding *finding, size_t byte) {
  size_t low = 0, high = finding->page_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (finding->page_starts[middle] <= byte) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low || !finding->page_count ? low : 1;
}

static void explain_signature(const flipmark_finding *finding, char *text) {
  const flipmark_result *result = finding->result;
  if (result->verdict != FLIPMARK_MARKED) {
    snprintf(text, FLIPMARK_EXPLANATION_SIZE,
             "No valid signature was found. This does not mean that a person wrote the text: one "
             "in the words takes about 1,000 of them, and any edit voids it.");
  } else {
    snprintf(text, FLIPMARK_EXPLANATION_SIZE,
             "The key's holder signed the words in %s. The rest is unproven: anyone could have "
             "written or changed it.%s",
             result->span_count > 1 ? "each span, taken alone" : "the span",
             result->several_keys ? " Another key's mark is there too." : "");
  }
}

void flipmark_finding_explain(const flipmark_finding *finding,
                              char text[FLIPMARK_FINDING_EXPLANATION_SIZE]) {
  static const char by_tag[] =
      "The verdict rests on the tag alone, and anyone can delete that line.";
  *text = '\0';
  if (finding->by_tag) {
    memcpy(text, by_tag, sizeof by_tag);
  } else if (finding->result && flipmark_key_describe(finding->result->key)->signs) {
    explain_signature(finding, text);
  } else if (finding->result) {
    flipmark_result_explain(finding->result, text);
  }
  const char *meaning = TAGS[finding->tag].meaning;
  if (finding->by_tag && flipmark_key_describe(finding->result->key)->signs)
    meaning =
        " The tag is valid: the key's holder signed this text, white space and emphasis aside.";
  memcpy(strchr(text, '\0'), meaning, strlen(meaning) + 1);
}

/* A copy is laid out twice: with no block to measure it, and then for real. */
typedef struct {
  char *block;
  size_t used;
} layout;

static void *place(layout *into, const void *bytes, size_t count) {
  char *at = into->block && count ? into->block + into->used : NULL;
  if (at) memcpy(at, bytes, count);
  into->used += (count + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
  return at;
}

static flipmark_result *place_result(layout *into, const flipmark_result *result) {
  flipmark_result own = *result;
  own.spans = place(into, result->spans, result->span_count * sizeof *result->spans);
  own.evidence =
      place(into, result->evidence, result->evidence ? result->tokens * sizeof *own.evidence : 0);
  own.found = NULL;
  own.found_count = 0;
  return place(into, &own, sizeof own);
}

static flipmark_result *place_results(layout *into, const flipmark_result *result) {
  flipmark_result *first = place_result(into, result);
  const flipmark_result **found =
      place(into, (const void *)result->found, result->found_count * sizeof(void *));
  for (size_t i = 0; i < result->found_count; i++) {
    const flipmark_result *each =
        result->found[i] == result ? first : place_result(into, result->found[i]);
    if (found) found[i] = each;
  }
  if (first) {
    first->found = found;
    first->found_count = result->found_count;
  }
  return first;
}

static void place_finding(layout *into, const flipmark_finding *finding) {
  flipmark_finding *copy = place(into, finding, sizeof *finding);
  const char *error =
      finding->error ? place(into, finding->error, strlen(finding->error) + 1) : NULL;
  const flipmark_result *result = finding->result ? place_results(into, finding->result) : NULL;
  if (!copy) return;
  copy->error = error;
  copy->result = result;
}

flipmark_finding *finding_copy(const flipmark_finding *finding) {
  layout measure = {0};
  place_finding(&measure, finding);
  layout copy = {.block = malloc(measure.used)};
  if (copy.block) place_finding(&copy, finding);
  return (flipmark_finding *)copy.block;
}
