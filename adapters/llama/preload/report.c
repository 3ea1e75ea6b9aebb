#include "report.h"
#include "process.h"

#include <math.h>
#include <stdio.h>

static flipmark_receipt add_receipt(audit_response *entry, const mark *response) {
  flipmark_receipt receipt = {.size = sizeof receipt};
  if (*response->error) entry->reason = response->error;
  if (flipmark_sampler_receipt(response->core, &receipt)) entry->reason = flipmark_last_error();
  entry->detectable = receipt.verdict == FLIPMARK_MARKED;
  entry->tokens = receipt.tokens;
  entry->marked = receipt.marked;
  entry->scored = receipt.scored;
  entry->log10_p = receipt.log10_p;
  entry->moved = receipt.moved;
  entry->nats_given_up = receipt.nats_given_up;
  entry->failed_draws = response->failures;
  size_t all;
  flipmark_sampler_tokens(response->core, &all);
  size_t written = all - response->carried;
  entry->carried = receipt.tokens > written ? receipt.tokens - written : 0;
  entry->text = flipmark_sampler_text(response->core, &entry->length);
  entry->finish = response->stage == MARK_ENDED ? "end" : "cut";
  return receipt;
}

void report_judge(report *self, const mark *response, audit_response request, llama_seq_id slot) {
  audit_response *entry = &self->numbers;
  *entry = request;
  entry->key = response->key;
  entry->payload = response->options.payload;
  flipmark_receipt receipt = entry->refused ? (flipmark_receipt){0} : add_receipt(entry, response);
  self->length = *process_control()->settings.log_path ? audit_line(entry, self->line) : 0;

  char place[32] = "", cost[96] = "";
  if (slot >= 0) snprintf(place, sizeof place, " slot=%d", slot);
  if (entry->settings.ensure)
    snprintf(cost, sizeof cost, " moved=%zu nats_given_up=%.2f", entry->moved,
             entry->nats_given_up);
  if (flipmark_key_describe(entry->key)->signs)
    snprintf(cost, sizeof cost, " signatures=%zu signature_sent=%.2f", receipt.signatures,
             floor(100 * receipt.signature_sent) / 100);
  snprintf(self->summary, sizeof self->summary,
           "result=%s key=%s%s tokens=%zu marked=%zu log10_p=%.2f%s%s%s",
           audit_result_name(audit_result_of(entry)), flipmark_key_describe(entry->key)->id, place,
           entry->tokens, entry->marked, entry->log10_p, cost, *response->error ? " error=" : "",
           response->error);
}

/* Whoever sees the summary may count on the counters. */
void report_send(report *self) {
  audit_count(&process_control()->counters, &self->numbers);
  if (self->length) process_log(self->line, self->length);
  process_say(self->summary);
  *self->summary = '\0';
}
