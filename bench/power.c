/* What the detector finds in synthetic text: bench_power [TRIALS]. */
#include "stopwatch.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST = 6000 };

static double nats_a_token(double deviation) {
  enum { ROWS = 2000 };
  rng random = {1};
  double nats = 0;
  for (int row = 0; row < ROWS; row++) {
    float logits[TOY_VOCABULARY];
    toy_logits(&random, deviation, logits);
    double mass = 0, moment = 0;
    for (size_t i = 0; i < TOY_VOCABULARY; i++) {
      mass += exp((double)logits[i]);
      moment += logits[i] * exp((double)logits[i]);
    }
    nats += (log(mass) - moment / mass) / ROWS;
  }
  return nats;
}

static double deviation_for(double nats) {
  double low = 1, high = 40;
  while (high - low > 0.01)
    *(nats_a_token((low + high) / 2) > nats ? &low : &high) = (low + high) / 2;
  return low;
}

/* Lengths are tried in steps of 4%. */
static size_t tokens_needed(const flipmark_key *key, uint64_t seed, double deviation) {
  static flipmark_token ids[LONGEST];
  flipmark_sampler *sampler = new_sampler(key, seeded_options(seed));
  flipmark_receipt receipt = {.size = sizeof receipt};
  rng random = {seed};
  for (size_t more = 16; receipt.verdict != FLIPMARK_MARKED && receipt.tokens + more <= LONGEST;
       more = 1 + receipt.tokens / 25) {
    toy_continue(sampler, &random, deviation, ids, more);
    MUST(flipmark_sampler_receipt(sampler, &receipt));
  }
  flipmark_sampler_free(sampler);
  return receipt.tokens;
}

static int ascending(const void *a, const void *b) {
  return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static void report_seeded(size_t trials) {
  const struct {
    const char *scheme;
    double nats;
  } cases[] = {{"gumbel", 0.7}, {"gumbel", 2}, {"cgz", 0.7}, {"cgz", 2}};
  size_t *needed = must_allocate(trials, sizeof *needed);
  printf(
      "| Scheme, 40-bit seeds | Nats a token | Median tokens | Quartiles |\n|---|--:|--:|--:|\n");
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    double deviation = deviation_for(cases[i].nats);
    flipmark_key *key =
        seeded_key(0, .scheme = cases[i].scheme, .seed_bits = 40, .vocabulary = 1 << 16);
    for (size_t trial = 0; trial < trials; trial++) {
      reseed_key(key, trial);
      needed[trial] = tokens_needed(key, trial, deviation);
    }
    qsort(needed, trials, sizeof *needed, ascending);
    size_t median = needed[trials / 2];
    printf("| `%s` | %g | %zu | %zu to %zu |\n", cases[i].scheme, cases[i].nats, median,
           needed[trials / 4], needed[3 * trials / 4]);
    flipmark_key_free(key);
  }
  free(needed);
}

static void report_passages(const char *scheme, size_t length, size_t trials) {
  enum { PASSAGE = 200 };
  flipmark_token *ids = must_allocate(length, sizeof *ids);
  flipmark_key *key = seeded_key(0, .scheme = scheme);
  flipmark_detector *detector = new_detector(key, 0, false);
  size_t found = 0, placed = 0;
  for (uint64_t trial = 0; trial < trials; trial++) {
    rng random = {trial};
    reseed_key(key, trial);
    random_ids(&random, TOY_VOCABULARY, ids, length);
    size_t start = rng_below(&random, length - PASSAGE + 1);
    toy_response(key, seeded_options(trial), ids + start, PASSAGE);
    const flipmark_result *result;
    MUST(flipmark_detect_ids(detector, ids, length, &result));
    found += result->verdict == FLIPMARK_MARKED;
    placed += result->span_count == 1 && labs((long)result->spans->start - (long)start) <= 20 &&
              labs((long)result->spans->end - (long)(start + PASSAGE)) <= 20;
  }
  printf("| `%s` | %zu | %zu | %zu | %zu |\n", scheme, length, trials, found, placed);
  flipmark_detector_free(detector);
  flipmark_key_free(key);
  free(ids);
}

int main(int argc, char **argv) {
  size_t trials = argc == 2 ? strtoul(argv[1], NULL, 10) : 100;
  printf(
      "| Scheme | Tokens in all | Trials | Found | Each end within 20 |\n|---|--:|--:|--:|--:|\n");
  const char *const schemes[] = {"pf", "gumbel", "green-red", "unigram"};
  for (size_t i = 0; i < COUNT_OF(schemes); i++) {
    report_passages(schemes[i], 200, 10 * trials);
    report_passages(schemes[i], 5000, 10 * trials);
    report_passages(schemes[i], 1000000, trials);
  }
  putchar('\n');
  fflush(stdout);
  report_seeded(trials | 1);
  return 0;
}
