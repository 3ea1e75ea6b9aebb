#include "allocate.h"
#include "answer.h"
#include "file_memory.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PARTS = 10000, MOST_TEXT_MEBIBYTES = 64 };

/* All are read before any is tested, since each p-value pays for their number. */
typedef struct {
  document_item *items;
  size_t count, capacity;
  size_t texts, bytes, held;
} contents;

/* What the parts come to. */
typedef struct {
  bool has_verdict[FLIPMARK_TOO_SHORT + 1]; /* By the words alone. */
  bool has_tag;
  signed_file counts;
} outcome;

static bool is_testable(const document_item *item) {
  return item->kind == ITEM_TEXT || item->kind == ITEM_IDS;
}

static bool has_stopped(void *work) { return !effort_goes_on(work); }

static reply keep(const question *asked, contents *parts, document_item item) {
  parts->items = make_room(parts->items, &parts->capacity, parts->count + 1, sizeof item);
  parts->items[parts->count++] = item;
  size_t bytes = item.length * (item.ids ? sizeof *item.ids : 1);
  size_t extras = item.markup_count * sizeof *item.markups + strlen(item.source);
  parts->texts += is_testable(&item);
  parts->bytes += bytes;
  if (parts->count > MOST_PARTS || parts->bytes > (size_t)MOST_TEXT_MEBIBYTES << 20)
    return refusal(STATUS_TOO_LARGE,
                   "a file may hold %d texts, of %d MiB in all; split it, or use 'flipmark detect'",
                   MOST_PARTS, MOST_TEXT_MEBIBYTES);
  reply refused = question_check_cost(asked, parts->bytes);
  return refused.status ? refused : file_memory_take(&parts->held, bytes + extras);
}

static reply read_parts(const question *asked, contents *parts) {
  document_options options = {.field = asked->field,
                              .is_upload = true,
                              .is_cancelled = has_stopped,
                              .context = asked->work};
  document_reader *reader;
  char *name = formatted("%s", asked->name);
  flipmark_hide_secrets(name);
  if (documents_open_bytes(name, asked->body, asked->length, &options, &reader)) must_have(NULL);
  reply refused = {0};
  for (document_item item;
       !refused.status && effort_goes_on(asked->work) && documents_next(reader, &item);)
    refused = keep(asked, parts, item);
  if (!refused.status && documents_status(reader)) refused = refusal_for_now("memory ran out");
  documents_close(reader);
  free(name);
  return refused;
}

static reply refuse_unread(const contents *parts) {
  const document_item *cause = parts->items;
  for (size_t i = parts->count; i--;)
    if (parts->items[i].kind == ITEM_ERROR) cause = &parts->items[i];
  if (!cause) return refusal(STATUS_UNTESTABLE, "the file holds no text");
  return refusal(STATUS_UNTESTABLE, "no text could be read; %s: %s", cause->source, cause->message);
}

static void count_finding(outcome *sum, const flipmark_finding *found) {
  sum->counts.texts += found->result != NULL;
  sum->counts.unread += found->error != NULL;
  sum->counts.skipped += found->skipped != NULL;
  sum->has_tag |= found->by_tag;
  if (found->result) sum->has_verdict[found->words_verdict] = true;
}

/* A part that was not read may hold the mark. */
static const char *verdict_of_words(const outcome *sum) {
  if (sum->has_verdict[FLIPMARK_MARKED]) return flipmark_verdict_name(FLIPMARK_MARKED);
  if (sum->counts.unread) return VERDICT_INCOMPLETE;
  return flipmark_verdict_name(sum->has_verdict[FLIPMARK_NO_EVIDENCE] ? FLIPMARK_NO_EVIDENCE
                                                                      : FLIPMARK_TOO_SHORT);
}

static void print_part(FILE *out, const question *asked, workbench *bench, const contents *parts,
                       const document_item *item, outcome *sum) {
  const flipmark_finding *checked;
  flipmark_status status = check_item(bench->checker, item, parts->texts, &checked);
  flipmark_finding found =
      status ? (flipmark_finding){.source = item->source, .error = flipmark_last_error()}
             : *checked;
  if (found.error && is_testable(item)) found.error = question_untestable(asked, item, found.error);
  count_finding(sum, &found);
  question_print_finding(out, asked, &found);
  if (asked->wants_text && found.text && found.result && found.result->span_count) {
    fputs(", \"text\": ", out);
    print_json_bytes(out, found.text, found.length);
  }
  fputc('}', out);
}

static void print_conclusion(FILE *out, const question *asked, outcome *sum) {
  const key_set *keys = asked->keys;
  bool by_tag = sum->has_tag && !sum->has_verdict[FLIPMARK_MARKED];
  const char *verdict = verdict_of_words(sum);
  question_print_verdict(out, by_tag ? flipmark_verdict_name(FLIPMARK_MARKED) : verdict, by_tag);
  if (!asked->wants_signature) return;
  fputs(", \"signed\": ", out);
  sum->counts.name = asked->name;
  document_item whole = {.text = asked->body, .length = asked->length};
  signed_print(out, &keys->secrets.signer,
               &(signed_claim){&whole, &sum->counts, verdict, keys->alpha, keys->detector});
}

static reply test_parts(const question *asked, const contents *parts) {
  workbench *bench = workbench_take(asked->keys, asked->work);
  outcome sum = {0};
  reply made;
  FILE *out = reply_open(&made, JSON_TYPE);
  fputs("{\"parts\": [", out);
  for (size_t i = 0; i < parts->count && effort_goes_on(asked->work); i++) {
    if (i) fputs(",\n ", out);
    print_part(out, asked, bench, parts, &parts->items[i], &sum);
  }
  workbench_return(asked->keys, bench);
  fputs("],\n ", out);
  print_conclusion(out, asked, &sum);
  fputs("}\n", out);
  reply_close(&made, out);
  return made;
}

static reply answer_from(const question *asked, contents *parts) {
  reply refused = {0};
  if (effort_enter(asked->work, LANE_OF_PARSERS)) refused = read_parts(asked, parts);
  if (refused.status || !effort_goes_on(asked->work)) return refused;
  if (!parts->texts) return refuse_unread(parts);
  if (!asked->is_operator) refused = limit_charge(asked->caller, parts->texts, 1);
  if (refused.status || !question_await_turn(asked, parts->bytes)) return refused;
  return test_parts(asked, parts);
}

reply answer_file(const question *asked) {
  contents parts = {0};
  reply made = answer_from(asked, &parts);
  for (size_t i = 0; i < parts.count; i++) document_item_free(&parts.items[i]);
  free(parts.items);
  file_memory_give_back(parts.held);
  return made;
}
