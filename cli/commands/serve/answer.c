#include "answer.h"
#include "allocate.h"
#include "metrics.h"

#include <stdlib.h>
#include <string.h>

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

static void print_finding(FILE *out, const question *asked, const document_item *input,
                          const flipmark_finding *found) {
  const key_set *keys = asked->keys;
  flipmark_verdict verdict = found->result->verdict;
  metrics_count_verdict(verdict);
  if (asked->is_operator) {
    char *json = must_have(flipmark_finding_json(found));
    fwrite(json, 1, strlen(json) - 1, out); /* The object stays open. */
    free(json);
  } else {
    fprintf(out, "{\"verdict\": \"%s\"%s", flipmark_verdict_name(verdict),
            found->by_tag ? ", \"scheme\": \"tag\"" : "");
  }
  if (asked->wants_signature) {
    /* It has no room to say that a tag decided, so it is about the words alone. */
    fputs(", \"signed\": ", out);
    signed_print(out, &keys->secrets.signer, input, found->words_verdict, keys->alpha,
                 keys->detector);
  }
  fputc('}', out);
}

/* The library's errors name key files and schemes, so they are for the operator. */
static const char *untestable(const question *asked, const document_item *input,
                              flipmark_status status) {
  if (asked->is_operator) return flipmark_last_error();
  if (!input->text) return "this detector cannot test these ids; send the text";
  return status == FLIPMARK_ERROR_TOKENIZER ? "this detector takes token ids only"
                                            : "this detector cannot test this text";
}

static flipmark_query query_of(const document_item *input) {
  flipmark_query query = {.size = sizeof query, .text = input->text, .ids = input->ids};
  *(input->text ? &query.length : &query.count) = input->length;
  return query;
}

/* Prints the item's result, or returns a refusal. */
static reply answer_item(FILE *out, const question *asked, workbench *bench, const batch *items,
                         size_t index) {
  document_item input = {0};
  reply refused = {0};
  if (!json_row_read(&bench->rows, items->items[index].start, items->items[index].length, &input))
    must_have(NULL);
  if (input.message) {
    refused = refuse_item(items, index, STATUS_MALFORMED,
                          "a text must be a JSON string, and ids whole numbers from 0 to 16777215");
  } else {
    flipmark_query query = query_of(&input);
    const flipmark_finding *found;
    flipmark_status status = flipmark_check(bench->checker, &query, &found);
    if (status) {
      refused = refuse_item(items, index, STATUS_UNTESTABLE, untestable(asked, &input, status));
    } else {
      print_finding(out, asked, &input, found);
    }
  }
  document_item_free(&input);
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
