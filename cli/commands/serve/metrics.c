#include "metrics.h"

#include <stdatomic.h>

enum { STATUS_LIMIT = 600, BOUNDS = 6 };

static const double bounds[BOUNDS] = {1e-4, 1e-3, 1e-2, 0.1, 1, 10};
static atomic_ullong responses[STATUS_LIMIT], verdicts[FLIPMARK_TOO_SHORT + 1], reloads[2];
static atomic_ullong durations[BOUNDS + 1], nanoseconds;

void metrics_count_response(unsigned status) { responses[status]++; }
void metrics_count_verdict(flipmark_verdict verdict) { verdicts[verdict]++; }
void metrics_count_reload(bool succeeded) { reloads[succeeded]++; }

void metrics_time_detection(double seconds) {
  size_t bucket = 0;
  while (bucket < BOUNDS && seconds > bounds[bucket]) bucket++;
  durations[bucket]++;
  nanoseconds += (unsigned long long)(seconds * 1e9);
}

static void introduce(FILE *out, const char *name, const char *type, const char *help) {
  fprintf(out, "# HELP flipmark_%s %s\n# TYPE flipmark_%s %s\n", name, help, name, type);
}

static void print_durations(FILE *out) {
  introduce(out, "detect_seconds", "histogram", "From a request's last byte to its answer.");
  unsigned long long count = 0;
  for (size_t i = 0; i < BOUNDS; i++)
    fprintf(out, "flipmark_detect_seconds_bucket{le=\"%g\"} %llu\n", bounds[i],
            count += durations[i]);
  count += durations[BOUNDS];
  fprintf(out,
          "flipmark_detect_seconds_bucket{le=\"+Inf\"} %llu\nflipmark_detect_seconds_sum %.9f\n"
          "flipmark_detect_seconds_count %llu\n",
          count, (double)nanoseconds * 1e-9, count);
}

void metrics_print(FILE *out) {
  introduce(out, "responses_total", "counter", "Responses, by HTTP status.");
  for (unsigned status = 0; status < STATUS_LIMIT; status++)
    if (responses[status])
      fprintf(out, "flipmark_responses_total{code=\"%u\"} %llu\n", status,
              atomic_load(&responses[status]));
  introduce(out, "texts_total", "counter", "Texts tested, by verdict.");
  for (flipmark_verdict verdict = 0; verdict <= FLIPMARK_TOO_SHORT; verdict++)
    fprintf(out, "flipmark_texts_total{verdict=\"%s\"} %llu\n", flipmark_verdict_name(verdict),
            atomic_load(&verdicts[verdict]));
  introduce(out, "reloads_total", "counter", "Reloads of the keys, by outcome.");
  for (int succeeded = 0; succeeded < 2; succeeded++)
    fprintf(out, "flipmark_reloads_total{outcome=\"%s\"} %llu\n", succeeded ? "done" : "failed",
            atomic_load(&reloads[succeeded]));
  print_durations(out);
}
