#include "answer.h"
#include "allocate.h"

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

static void print_finding(FILE *out, const question *asked, const document_item *input,
                          const flipmark_finding *found) {
  const key_set *keys = asked->keys;
  question_print_finding(out, asked, found);
  if (asked->wants_signature) {
    /* It has no room to say that a tag decided, so it is about the words alone. */
    const char *verdict = flipmark_verdict_name(found->words_verdict);
    fputs(", \"signed\": ", out);
    signed_print(out, &keys->secrets.signer,
                 &(signed_claim){input, NULL, verdict, keys->alpha, keys->detector});
  }
  fputc('}', out);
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
    if (flipmark_check(bench->checker, &query, &found)) {
      refused = refuse_item(items, index, STATUS_UNTESTABLE,
                            question_untestable(asked, &input, flipmark_last_error()));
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
  for (size_t i = 0; !refused.status && i < items->count && effort_goes_on(asked->work); i++) {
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
  if (!question_await_turn(asked, asked->length)) return (reply){0};
  workbench *bench = workbench_take(asked->keys, asked->work);
  reply made = answer_with(asked, bench);
  workbench_return(asked->keys, bench);
  return made;
}
