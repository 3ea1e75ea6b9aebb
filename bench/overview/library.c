/* The C column. Each mode prints seconds:
 *
 *   bench_overview detect ROWS.jsonl KEY...   one pass over the rows, but for the first
 *   bench_overview draw ROWS.f32 WIDTH KEY TOP_P
 *     a draw, a bare maximum and llama.cpp's chain on one row, then the first two on all rows */
#include "../bare_maximum.h"
#include "../llama_chains.h"
#include "../stopwatch.h"
#include "checker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 256 };

static int time_detection(const char *path, const char *const *keys, size_t key_count) {
  flipmark_ring *ring;
  flipmark_checker *checker;
  document_reader *reader;
  MUST(flipmark_ring_new(&ring));
  for (size_t i = 0; i < key_count; i++) MUST(flipmark_ring_add_path(ring, keys[i]));
  MUST(flipmark_checker_new(ring, NULL, &checker));
  MUST(documents_open(&path, 1, &(document_options){0}, &reader));
  double total = 0;
  bool failed = false, is_first = true;
  for (document_item each; documents_next(reader, &each); is_first = false) {
    double start = wall_microseconds();
    const flipmark_finding *found;
    MUST(check_item(checker, &each, 1, &found));
    if (!is_first) total += wall_microseconds() - start;
    failed |= found->error != NULL;
    document_item_free(&each);
  }
  printf("%g\n", total / 1e6);
  documents_close(reader);
  flipmark_checker_free(checker);
  flipmark_ring_free(ring);
  return failed;
}

typedef struct {
  flipmark_sampler *samplers[BATCH];
  const float *values;
  size_t rows, width;
  bool forces;
  rng random;
} step;

static void read_once(void *context) {
  const step *work = context;
  volatile float most =
      bare_maximum(flipmark_backend_name(0), work->values, work->rows * work->width);
  (void)most;
}

/* One row would soon repeat its contexts, so a forced token follows, unless it would end a block.
 */
static void draw_once(void *context) {
  step *work = context;
  flipmark_token tokens[BATCH];
  flipmark_logits first = dense(work->values, work->width);
  MUST(flipmark_sampler_choose_batch(work->samplers, work->rows, &first,
                                     (ptrdiff_t)(work->width * sizeof(float)), tokens));
  for (size_t i = 0; i < work->rows; i++)
    MUST(flipmark_sampler_accept(
        work->samplers[i],
        work->forces ? (flipmark_token)rng_below(&work->random, work->width) : tokens[i]));
}

static int time_draws(const char *path, size_t width, const char *key_path, double top_p) {
  flipmark_key *key;
  MUST(flipmark_key_load(key_path, &key));
  float *values = must_allocate(BATCH * width, sizeof *values);
  FILE *file = fopen(path, "rb");
  if (!file || fread(values, width * sizeof *values, BATCH, file) != BATCH) abort();
  fclose(file);
  step work = {.values = values, .rows = BATCH, .width = width, .forces = !key->info.seed_bits};
  flipmark_sampler_options options = seeded_options(1);
  options.top_p = top_p;
  for (size_t i = 0; i < BATCH; i++, options.seed++) {
    flipmark_token opening[16];
    toy_continue(work.samplers[i] = new_sampler(key, options), &work.random, 0.1, opening,
                 COUNT_OF(opening));
  }
  double batch[] = {time_calls(draw_once, &work, 4), time_calls(read_once, &work, 4)}, one[3] = {0};
  /* llama.cpp's default chain, whose top-k makes it its fastest. */
  options.top_k = 40;
  work.rows = 1;
  for (size_t i = 0; i < BATCH; i++, work.values += width) {
    one[0] += time_calls(draw_once, &work, 10) / BATCH;
    one[1] += time_calls(read_once, &work, 10) / BATCH;
    one[2] += time_llama_chain(&options, work.values, width, false) / BATCH;
  }
  printf("%g %g %g %g %g\n", one[0] / 1e6, one[1] / 1e6, one[2] / 1e6, batch[0] / 1e6,
         batch[1] / 1e6);
  for (size_t i = 0; i < BATCH; i++) flipmark_sampler_free(work.samplers[i]);
  flipmark_key_free(key);
  free(values);
  return 0;
}

int main(int argc, char **argv) {
  if (argc >= 4 && !strcmp(argv[1], "detect"))
    return time_detection(argv[2], (const char *const *)argv + 3, (size_t)argc - 3);
  if (argc == 6 && !strcmp(argv[1], "draw"))
    return time_draws(argv[2], strtoul(argv[3], NULL, 10), argv[4], strtod(argv[5], NULL));
  return 2;
}
