#include "answer.h"
#include "metrics.h"

#include <stdlib.h>

static reply refuse_item(const batch *items, size_t index, unsigned status, const char *cause) {
  if (!items->is_list) return refusal(status, "%s", cause);
  return refusal(status, "item %zu of the list: %s", index + 1, cause);
}

static reply refuse_batch(const batch *items) {
  switch (items->state) {
  case BATCH_NOT_UTF8: return refusal(STATUS_MALFORMED, "the body is not UTF-8; convert it first");
  case BATCH_TOO_LONG:
    return refusal(STATUS_TOO_LARGE, "a list holds at most %d items; split it", MOST_ITEMS);
  case BATCH_BAD_ITEM:
    return refuse_item(items, items->count, STATUS_MALFORMED,
                       "send {\"text\": \"...\"} or {\"ids\": [...]}, with no other member");
  default:
    return refusal(STATUS_MALFORMED, "the body is not one JSON object or list; send {\"text\": "
                                     "\"...\"}, {\"ids\": [...]}, or a list of them");
  }
}

static void print_finding(FILE *out, const question *asked, const row *input,
                          const finding *found) {
  const key_set *keys = asked->keys;
  flipmark_verdict verdict = found->result.verdict;
  metrics_count_verdict(verdict);
  fputc('{', out);
  if (asked->is_operator) {
    finding_print_members(out, found);
  } else {
    fprintf(out, "\"verdict\": \"%s\"", flipmark_verdict_name(verdict));
  }
  if (asked->wants_signature) {
    fputs(", \"signed\": ", out);
    signed_print(out, &keys->secrets.signer, input, verdict, keys->alpha, keys->detector);
  }
  fputc('}', out);
}

/* The library's errors name key files and schemes, so they are for the operator. */
static const char *untestable(const question *asked, const row *input, const finding *found) {
  if (asked->is_operator) return found->error;
  if (!input->text) return "this detector cannot test these ids; send the text";
  return found->fatal ? "this detector takes token ids only"
                      : "this detector cannot test this text";
}

/* Prints the item's result, or returns a refusal. */
static reply answer_item(FILE *out, const question *asked, workbench *bench, const batch *items,
                         size_t index) {
  row input = {0};
  reply refused = {0};
  json_parse_row(bench->rows, items->items[index].start, items->items[index].length,
                 &(row_options){0}, &input);
  if (input.error) {
    refused = refuse_item(items, index, STATUS_MALFORMED,
                          "a text must be a JSON string, and ids whole numbers from 0 to 16777215");
  } else {
    finding found = input.text ? check_text(bench->checker, input.text, input.length)
                               : check_ids(bench->checker, input.ids, input.length);
    if (found.error) {
      refused = refuse_item(items, index, STATUS_UNTESTABLE, untestable(asked, &input, &found));
    } else {
      print_finding(out, asked, &input, &found);
    }
    finding_free(&found);
  }
  row_free(&input);
  return refused;
}

static reply answer_with(const question *asked, workbench *bench) {
  const batch *items = batch_split(bench->batches, asked->body, asked->length);
  if (items->state != BATCH_OK) return refuse_batch(items);
  reply refused = asked->is_operator ? (reply){0} : limit_charge(asked->caller, items->count, 1);
  if (refused.status) return refused;
  reply made;
  FILE *out = reply_open(&made, JSON_TYPE);
  if (items->is_list) fputc('[', out);
  for (size_t i = 0; !refused.status && i < items->count; i++) {
    if (i) fputs(",\n ", out);
    refused = answer_item(out, asked, bench, items, i);
  }
  fputs(items->is_list ? "]\n" : "\n", out);
  reply_close(&made, out);
  if (!refused.status) return made;
  free(made.body);
  return refused;
}

reply answer(const question *asked) {
  workbench *bench = workbench_take(asked->keys);
  reply made = answer_with(asked, bench);
  workbench_return(asked->keys, bench);
  return made;
}
