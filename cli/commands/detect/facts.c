#include "facts.h"
#include "allocate.h"
#include "finding.h"
#include "output.h"

#include <math.h>
#include <stdlib.h>

void print_facts(FILE *out, const flipmark_finding *found, const flipmark_result *result) {
  char p_value[P_VALUE_SIZE];
  fprintf(out, "p = %s", format_p_value(result->log10_p, p_value));
  if (result->verdict == FLIPMARK_MARKED) {
    fprintf(out, ", %s key %s", finding_scheme(found, result),
            flipmark_key_describe(result->key)->id);
    if (result->payload != FLIPMARK_NO_PAYLOAD) {
      fprintf(out, ", payload %d", result->payload);
    } else if (result->payload_unclear) {
      fputs(", payload unclear", out);
    }
  }
  if (!found->by_tag)
    fprintf(out, ", %zu %s%s", result->tokens, result->words ? "word" : "token",
            result->tokens == 1 ? "" : "s");
  if (result->cleaned && result->verdict == FLIPMARK_MARKED) fputs(", after clean-up", out);
  if (found->tag && result == found->result) fprintf(out, ", tag %s", tag_name(found->tag));
}

void print_places(FILE *out, const flipmark_finding *found, const flipmark_result *result) {
  if (!result->span_count) return;
  fputs(found->text ? " at characters" : " at tokens", out);
  for (size_t i = 0; i < result->span_count; i++) {
    const flipmark_span *span = &result->spans[i];
    size_t first = finding_page(found, span->start_byte);
    size_t last = finding_page(found, span->end_byte - 1);
    fprintf(out, " %zu-%zu", span->start, span->end);
    if (first && first == last) fprintf(out, " (page %zu)", first);
    if (first < last) fprintf(out, " (pages %zu-%zu)", first, last);
    fputc(',', out);
  }
  double percent = round(100.0 * result->share);
  fprintf(out, " %s%.0f%% of the text", percent ? "" : "under ", fmax(percent, 1));
}

void print_further_keys(FILE *out, const flipmark_finding *found) {
  for (size_t i = 1; i < found->result->found_count; i++) {
    fputs("; also marked (", out);
    print_facts(out, found, found->result->found[i]);
    fputc(')', out);
    print_places(out, found, found->result->found[i]);
  }
}

static int by_start(const void *left, const void *right) {
  const stretch *a = left, *b = right;
  return (a->start > b->start) - (a->start < b->start);
}

stretch *marked_stretches(const flipmark_finding *found, size_t *count) {
  size_t total = 0, capacity = 0;
  stretch *all = make_room(NULL, &capacity, 1, sizeof *all);
  for (size_t key = 0; key < found->result->found_count; key++) {
    const flipmark_result *result = found->result->found[key];
    all = make_room(all, &capacity, total + result->span_count, sizeof *all);
    for (size_t i = 0; i < result->span_count; i++) {
      const flipmark_span *span = &result->spans[i];
      all[total++] = found->text ? (stretch){span->start_byte, span->end_byte}
                                 : (stretch){span->start, span->end};
    }
  }
  qsort(all, total, sizeof *all, by_start);
  *count = 0;
  for (size_t i = 0; i < total; i++) {
    if (!*count || all[i].start >= all[*count - 1].end) {
      all[(*count)++] = all[i];
    } else if (all[i].end > all[*count - 1].end) {
      all[*count - 1].end = all[i].end;
    }
  }
  return all;
}
