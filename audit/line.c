#include "audit.h"
#include "page.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

/* Of one string, once escaped. Those of a line fit AUDIT_LINE_SIZE with room to spare. */
enum { LONGEST_STRING = 512 };

audit_result audit_result_of(const audit_response *response) {
  if (response->refused) return AUDIT_REFUSED;
  if (response->detectable) return AUDIT_DETECTABLE;
  return response->marked ? AUDIT_TOO_WEAK : AUDIT_UNMARKED;
}

const char *audit_result_name(audit_result result) {
  static const char *const names[] = {"detectable", "too-weak", "unmarked", "refused"};
  return names[result];
}

/* The bytes of a printable character in valid UTF-8, or 0. */
static size_t printable_length(const unsigned char *bytes) {
  unsigned first = bytes[0];
  if (first < 0x80) return first >= ' ' && first != 0x7F ? 1 : 0;
  if (first < 0xC2 || first > 0xF4) return 0;
  unsigned least = first == 0xC2 || first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
  unsigned most = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
  if (bytes[1] < least || bytes[1] > most) return 0;
  size_t length = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
  for (size_t i = 2; i < length; i++)
    if ((bytes[i] & 0xC0) != 0x80) return 0;
  return length;
}

/* A client may have chosen the string, and someone will read the log in a terminal. */
static void print_string(audit_page *page, const char *name, const char *value) {
  if (!value) {
    audit_print(page, ",\"%s\":null", name);
    return;
  }
  char escaped[LONGEST_STRING + 4];
  int used = 0;
  while (*value && used < LONGEST_STRING) {
    size_t length = printable_length((const unsigned char *)value);
    if (*value == '"' || *value == '\\') escaped[used++] = '\\';
    for (size_t i = 0; i < length; i++) escaped[used++] = value[i];
    if (!length) escaped[used++] = '?';
    value += length ? length : 1;
  }
  audit_print(page, ",\"%s\":\"%.*s\"", name, used, escaped);
}

static void print_real(audit_page *page, const char *before, double value) {
  if (isfinite(value)) {
    audit_print(page, "%s%.6g", before, value + 0.0); /* The sum has no negative zero. */
  } else {
    audit_print(page, "%snull", before);
  }
}

static void print_time(audit_page *page) {
  struct timespec now;
  struct tm parts;
  char seconds[32];
  clock_gettime(CLOCK_REALTIME, &now);
  strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
  audit_print(page, "{\"time\":\"%s.%03ldZ\"", seconds, now.tv_nsec / 1000000);
}

static void print_settings(audit_page *page, const audit_settings *settings) {
  print_real(page, ",\"settings\":{\"temperature\":", settings->temperature);
  audit_print(page, ",\"top_k\":%" PRIu32, settings->top_k);
  print_real(page, ",\"top_p\":", settings->top_p);
  print_real(page, ",\"min_p\":", settings->min_p);
  audit_print(page, ",\"ensure\":%" PRIu32 ",\"constrained\":%s}", settings->ensure,
              settings->constrained ? "true" : "false");
}

static void print_receipt(audit_page *page, const audit_response *response) {
  audit_print(page, ",\"receipt\":{\"tokens\":%zu,\"carried\":%zu,\"marked\":%zu,\"scored\":%zu",
              response->tokens, response->carried, response->marked, response->scored);
  print_real(page, ",\"log10_p\":", round(100 * response->log10_p) / 100);
  audit_print(page, ",\"moved\":%zu", response->moved);
  print_real(page, ",\"nats_given_up\":", round(100 * response->nats_given_up) / 100);
  audit_print(page, ",\"failed_draws\":%zu}", response->failed_draws);
}

size_t audit_line(const audit_response *response, char line[AUDIT_LINE_SIZE]) {
  audit_page page = {line, AUDIT_LINE_SIZE, 0};
  print_time(&page);
  print_string(&page, "result", audit_result_name(audit_result_of(response)));
  print_string(&page, "key", flipmark_key_describe(response->key)->id);
  print_string(&page, "model", response->model);
  print_string(&page, "request", response->request);
  if (response->payload >= 0) {
    audit_print(&page, ",\"payload\":%" PRId32, response->payload);
  } else {
    audit_print(&page, ",\"payload\":null");
  }
  print_settings(&page, &response->settings);
  print_receipt(&page, response);
  print_string(&page, "finish", response->finish);
  print_string(&page, "reason", response->reason);
  flipmark_digest digest;
  bool known = flipmark_key_digest(response->key, response->text, response->length, &digest);
  print_string(&page, "letters", known ? digest.letters : NULL);
  print_string(&page, "numbers", known ? digest.numbers : NULL);
  audit_print(&page, "}\n");
  return page.length;
}

size_t audit_loss_line(uint64_t lost, char line[AUDIT_LINE_SIZE]) {
  audit_page page = {line, AUDIT_LINE_SIZE, 0};
  print_time(&page);
  audit_print(&page, ",\"lost\":%" PRIu64 "}\n", lost);
  return page.length;
}
