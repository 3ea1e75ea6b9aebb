#include "audit.h"
#include "page.h"

#include <inttypes.h>
#include <math.h>

/* Visible tokens from which a response is expected to carry a mark. */
enum { LONG_RESPONSE = 200 };
/* In -log10 p. A response is detectable above 6. The last bucket has no bound. */
static const int bounds[AUDIT_BUCKETS - 1] = {1, 2, 4, 6, 9, 15, 30, 60};

static uint64_t scaled(double amount, double scale) {
  return amount > 0 && isfinite(amount) ? (uint64_t)llround(amount * scale) : 0;
}

void audit_count(audit_counters *counters, const audit_response *response) {
  counters->responses[audit_result_of(response)][response->tokens >= LONG_RESPONSE]++;
  if (response->refused) return;
  if (response->tokens > response->carried)
    counters->tokens += response->tokens - response->carried;
  counters->moved += response->moved;
  counters->micronats_given_up += scaled(response->nats_given_up, 1e6);
  counters->failed_draws += response->failed_draws;
  size_t bucket = 0;
  while (bucket < AUDIT_BUCKETS - 1 && -response->log10_p > bounds[bucket]) bucket++;
  counters->evidence[bucket]++;
  counters->evidence_thousandths += scaled(-response->log10_p, 1e3);
}

static void print_heading(audit_page *page, const char *name, const char *type, const char *help) {
  audit_print(page, "# HELP flipmark_%s %s\n# TYPE flipmark_%s %s\n", name, help, name, type);
}

static void print_counter(audit_page *page, const char *name, const char *help, double value) {
  print_heading(page, name, "counter", help);
  audit_print(page, "flipmark_%s %.16g\n", name, value);
}

static void print_responses(audit_page *page, const audit_counters *counters) {
  print_heading(page, "responses_total", "counter",
                "Responses by result. A long one has 200 visible tokens or more.");
  for (audit_result result = 0; result < AUDIT_RESULTS; result++)
    for (int is_long = 0; is_long < 2; is_long++)
      audit_print(page, "flipmark_responses_total{result=\"%s\",length=\"%s\"} %" PRIu64 "\n",
                  audit_result_name(result), is_long ? "long" : "short",
                  atomic_load(&counters->responses[result][is_long]));
}

static void print_evidence(audit_page *page, const audit_counters *counters) {
  print_heading(page, "evidence", "histogram", "Each response's -log10 p. Above 6 is detectable.");
  uint64_t count = 0;
  for (size_t i = 0; i < AUDIT_BUCKETS - 1; i++) {
    count += counters->evidence[i];
    audit_print(page, "flipmark_evidence_bucket{le=\"%d\"} %" PRIu64 "\n", bounds[i], count);
  }
  count += counters->evidence[AUDIT_BUCKETS - 1];
  audit_print(page, "flipmark_evidence_bucket{le=\"+Inf\"} %" PRIu64 "\n", count);
  audit_print(page, "flipmark_evidence_sum %.3f\nflipmark_evidence_count %" PRIu64 "\n",
              (double)counters->evidence_thousandths / 1e3, count);
}

size_t audit_metrics(const audit_counters *counters, char text[AUDIT_METRICS_SIZE]) {
  audit_page page = {text, AUDIT_METRICS_SIZE, 0};
  print_responses(&page, counters);
  print_counter(&page, "tokens_total", "Visible tokens written.", (double)counters->tokens);
  print_counter(&page, "moved_tokens_total", "Tokens that ensure changed.",
                (double)counters->moved);
  print_counter(&page, "nats_given_up_total", "Log-probability that those changes cost.",
                (double)counters->micronats_given_up / 1e6);
  print_counter(&page, "failed_draws_total", "Draws that failed, as on NaN logits.",
                (double)counters->failed_draws);
  print_counter(&page, "lost_log_lines_total", "Lines that the audit log could not take.",
                (double)counters->lost_lines);
  print_evidence(&page, counters);
  return page.length;
}
