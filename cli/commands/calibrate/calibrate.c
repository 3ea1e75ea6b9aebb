#include "allocate.h"
#include "binomial.h"
#include "corpus/job.h"
#include "corpus/tally.h"
#include "output.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static const double LEVELS[] = {1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6};
enum { LEVEL_COUNT = sizeof LEVELS / sizeof *LEVELS, EXIT_UNLUCKY = 1 };
/* How often a key that keeps every level is called unlucky. */
static const double FALSE_ALARM = 0.01;

typedef struct {
  uint64_t hash;
  double p_value;
} sample;

typedef struct {
  tally count;
  sample *samples;
  size_t sample_count, capacity;
  char *strongest;
  double strongest_log10_p;

  size_t distinct, flagged[LEVEL_COUNT];
} calibration;

static void record(void *context, const checked_item *checked) {
  calibration *self = context;
  const document_item *input = &checked->item;
  const flipmark_result *result = checked->finding->result;
  tally_add(&self->count, checked);
  if (!result || result->verdict == FLIPMARK_TOO_SHORT) return;
  sample next = {.p_value = result->p_value};
  crypto_shorthash((uint8_t *)&next.hash, input->ids ? (void *)input->ids : (void *)input->text,
                   input->length * (input->ids ? sizeof *input->ids : 1),
                   (const uint8_t[crypto_shorthash_KEYBYTES]){0});
  self->samples = make_room(self->samples, &self->capacity, self->sample_count + 1, sizeof next);
  self->samples[self->sample_count++] = next;
  if (!self->strongest || result->log10_p < self->strongest_log10_p) {
    free(self->strongest);
    self->strongest = formatted("%s", input->source);
    self->strongest_log10_p = result->log10_p;
  }
}

static int by_hash(const void *left, const void *right) {
  const sample *a = left, *b = right;
  return (a->hash > b->hash) - (a->hash < b->hash);
}

/* Copies of one text are one trial; counting each would make the intervals too narrow. */
static void count_distinct(calibration *self) {
  qsort(self->samples, self->sample_count, sizeof(sample), by_hash);
  for (size_t i = 0; i < self->sample_count; i++) {
    if (i && self->samples[i].hash == self->samples[i - 1].hash) continue;
    self->distinct++;
    for (size_t level = 0; level < LEVEL_COUNT; level++)
      self->flagged[level] += self->samples[i].p_value <= LEVELS[level];
  }
}

static bool is_too_high(const calibration *self, size_t level) {
  return binomial_at_least(self->flagged[level], self->distinct, LEVELS[level]) <
         FALSE_ALARM / LEVEL_COUNT;
}

static void print_json(const calibration *self, bool unlucky) {
  printf("{\"texts\": %zu, \"too_short\": %zu, \"repeated\": %zu, \"errors\": %zu, "
         "\"skipped\": %zu, \"unlucky\": %s, \"strongest\": ",
         self->distinct, self->count.verdicts[FLIPMARK_TOO_SHORT],
         self->sample_count - self->distinct, self->count.errors, self->count.skipped,
         unlucky ? "true" : "false");
  print_json_string(stdout, self->strongest);
  fputs(", \"levels\": [", stdout);
  for (size_t level = 0; level < LEVEL_COUNT; level++) {
    size_t flagged = self->flagged[level];
    rate_interval bounds = binomial_interval(flagged, self->distinct);
    printf("%s{\"alpha\": %g, \"flagged\": %zu, \"rate\": %g, \"low\": %g, \"high\": %g, "
           "\"too_high\": %s}",
           level ? ", " : "", LEVELS[level], flagged, (double)flagged / (double)self->distinct,
           bounds.low, bounds.high, is_too_high(self, level) ? "true" : "false");
  }
  puts("]}");
}

static void print_table(const calibration *self) {
  printf("Texts counted: %zu. Left out: %zu too short, %zu repeated, %zu with an error",
         self->distinct, self->count.verdicts[FLIPMARK_TOO_SHORT],
         self->sample_count - self->distinct, self->count.errors);
  if (self->count.skipped) printf(", %zu skipped", self->count.skipped);
  puts(".\n\n   alpha  flagged   allowed      rate  95% interval");
  for (size_t level = 0; level < LEVEL_COUNT; level++) {
    double texts = (double)self->distinct;
    size_t flagged = self->flagged[level];
    rate_interval bounds = binomial_interval(flagged, self->distinct);
    printf("%8g %8zu %9.*f %9.2g  %.2g to %.2g%s\n", LEVELS[level], flagged,
           LEVELS[level] * texts < 10 ? 3 : 0, LEVELS[level] * texts, (double)flagged / texts,
           bounds.low, bounds.high, is_too_high(self, level) ? "  TOO HIGH" : "");
  }
}

static void print_conclusion(const calibration *self, bool unlucky, bool is_ring) {
  const char *subject = is_ring ? "ring of keys" : "key";
  char p_value[P_VALUE_SIZE];
  if (unlucky) {
    printf(
        "\nThis %s is UNLUCKY on such text: it flags more than the stated rate allows.\n"
        "First make sure that none of these texts is marked. The strongest, with p = %s, is\n"
        "  %s\n"
        "Then mark with a new key, and do not rely on this one at the levels that are too high.\n",
        subject, format_p_value(self->strongest_log10_p, p_value), self->strongest);
  } else {
    printf("\nNo sign that this %s is unlucky on such text. A sample of this size cannot\n"
           "confirm rates below %.2g.\n",
           subject, binomial_interval(0, self->distinct).high);
  }
}

static int conclude(calibration *self, bool json, bool is_ring) {
  int status = tally_exit_status(&self->count);
  if (status == EXIT_ALL_TOO_SHORT) fail("every text is too short to be scored; give longer ones");
  if (!self->sample_count) return status;
  count_distinct(self);
  bool unlucky = false;
  for (size_t level = 0; level < LEVEL_COUNT; level++) unlucky |= is_too_high(self, level);
  if (json) {
    print_json(self, unlucky);
  } else {
    print_table(self);
    print_conclusion(self, unlucky, is_ring);
  }
  if (status == EXIT_ERROR) return status;
  return unlucky ? EXIT_UNLUCKY : EXIT_SUCCESS;
}

static int run(const arguments *given) {
  calibration self = {0};
  pipeline_job job;
  int status = EXIT_ERROR;
  if (job_open(given, &job)) {
    job.report = record;
    job.context = &self;
    if (pipeline_run(&job))
      status =
          conclude(&self, argument(given, "json") != NULL, flipmark_ring_key(job.ring, 1) != NULL);
  }
  job_close(&job);
  free(self.samples);
  free(self.strongest);
  return status;
}

const command calibrate_command = {
    .name = "calibrate",
    .summary = "measure a key's false positives on your own human text",
    .usage = "-k KEY [OPTIONS] INPUT...",
    .description =
        "The false-positive rate is a guarantee over the choice of key. Texts that share\n"
        "boilerplate can all lean one way under one key. This tests texts that you know to be\n"
        "unmarked, as 'flipmark detect' would, and counts how many are flagged at each level.\n"
        "\n"
        "Exit status: 0 if the rates hold, 1 if the key is unlucky on such text, 2 after any\n"
        "error, and 3 if every text is too short.",
    .options = (const option_spec[]){JOB_OPTIONS, {0}},
    .examples = "flipmark calibrate -k my.key human.jsonl\n"
                "flipmark calibrate -k keys/ essays-2019/ --json\n",
    .run = run,
};
