#include "question.h"
#include "allocate.h"
#include "metrics.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>

reply question_check_cost(const question *asked, size_t bytes) {
  if (asked->is_operator || bytes <= asked->keys->outsiders_bytes) return (reply){0};
  return refusal(STATUS_TOO_LARGE,
                 "without the token, this detector tests at most %zu bytes of text at once; send "
                 "it in parts",
                 asked->keys->outsiders_bytes);
}

bool question_await_turn(const question *asked, size_t bytes) {
  const key_set *keys = asked->keys;
  return !asked->work ||
         effort_enter(asked->work, keys->helper ? LANE_OF_MODEL
                                                : lane_for(keys->seconds_a_byte * (double)bytes));
}

const char *question_untestable(const question *asked, const document_item *input,
                                const char *cause) {
  if (asked->is_operator) return cause;
  if (!input->text) return "this detector cannot test these ids; send the text";
  return asked->keys->reads_text ? "this detector cannot test this text"
                                 : "this detector takes token ids only";
}

/* Anyone with the public file could work these out, and without its spans the verdict would seem to
 * stand for the whole text. */
static bool has_only_signatures(const flipmark_result *result) {
  for (size_t i = 0; i < result->found_count; i++)
    if (!flipmark_key_describe(result->found[i]->key)->signs) return false;
  return result->found_count;
}

void question_print_finding(FILE *out, const question *asked, const flipmark_finding *found) {
  if (found->result) metrics_count_verdict(found->result->verdict);
  if (asked->is_operator || !found->result || has_only_signatures(found->result)) {
    char *json = must_have(flipmark_finding_json(found));
    fwrite(json, 1, strlen(json) - 1, out);
    free(json);
    return;
  }
  fputc('{', out);
  if (found->source) {
    fputs("\"source\": ", out);
    print_json_string(out, found->source);
    fputs(", ", out);
  }
  question_print_verdict(out, flipmark_verdict_name(found->result->verdict), found->by_tag);
}

void question_print_verdict(FILE *out, const char *verdict, bool by_tag) {
  fprintf(out, "\"verdict\": \"%s\"%s", verdict, by_tag ? ", \"scheme\": \"tag\"" : "");
}
