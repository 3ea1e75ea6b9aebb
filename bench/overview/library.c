/* The C column. Each mode prints seconds:
 *
 *   bench_overview detect ROWS.jsonl KEY...   one pass over the rows, but for the first
 *   bench_overview files KEY FILE...          one pass over the files, but for the first
 *   bench_overview draw KEY SPELLINGS WIDTH ROWS.f32 TEMPERATURE TOP_P ENSURE
 *     a draw, a bare maximum and llama.cpp's chain on one row, then the first two on all rows
 *   bench_overview ends KEY SPELLINGS WIDTH IDS COUNT
 *     starting on the ids as a prompt; then, with them as a response, continuing it and its receipt
 *
 * SPELLINGS holds each token's end, and then their bytes. */
#include "../bare_maximum.h"
#include "../llama_chains.h"
#include "../stopwatch.h"
#include "checker.h"

#include <math.h>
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

static bool count_errors(void *errors, const flipmark_finding *finding) {
  *(int *)errors += finding->error != NULL;
  return true;
}

static int time_files(const char *key, char *const *paths, size_t count) {
  flipmark_ring *ring;
  flipmark_checker *checker;
  MUST(flipmark_ring_load(key, &ring));
  MUST(flipmark_checker_new(ring, NULL, &checker));
  double start = 0;
  int errors = 0;
  for (size_t i = 0; i < count; i++) {
    if (i == 1) start = wall_microseconds();
    MUST(flipmark_check_file(checker, paths[i], NULL, count_errors, &errors));
  }
  printf("%g\n", (wall_microseconds() - start) / 1e6);
  flipmark_checker_free(checker);
  flipmark_ring_free(ring);
  return errors ? 2 : 0;
}

typedef struct {
  flipmark_key *key;
  flipmark_sampler_options options;
  flipmark_sampler *samplers[BATCH];
  const void *input;
  size_t rows, width;
} step;

static void *must_read(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END)) abort();
  size_t size = (size_t)ftell(file);
  void *bytes = must_allocate(size, 1);
  if (fseek(file, 0, SEEK_SET) || fread(bytes, 1, size, file) != size) abort();
  fclose(file);
  return bytes;
}

static void read_once(void *context) {
  const step *work = context;
  volatile float most =
      bare_maximum(flipmark_backend_name(0), work->input, work->rows * work->width);
  (void)most;
}

static void draw_once(void *context) {
  step *work = context;
  flipmark_token tokens[BATCH];
  flipmark_logits first = dense(work->input, work->width);
  MUST(flipmark_sampler_choose_batch(work->samplers, work->rows, &first,
                                     (ptrdiff_t)(work->width * sizeof(float)), tokens));
  for (size_t i = 0; i < work->rows; i++)
    MUST(flipmark_sampler_accept(work->samplers[i], tokens[i]));
}

/* The rows make one response. Each is in the cache, as a model that has just written it leaves it.
 */
static double time_response(step work, void (*call)(void *)) {
  const float *rows = work.input;
  double least[BATCH], sum = 0;
  work.rows = 1;
  for (int round = 0; round < 5; round++) {
    work.samplers[0] = new_sampler(work.key, work.options);
    for (size_t i = 0; i < BATCH; i++) {
      work.input = rows + i * work.width;
      read_once(&work);
      double start = wall_microseconds();
      call(&work);
      least[i] = fmin(round ? least[i] : INFINITY, wall_microseconds() - start);
    }
    flipmark_sampler_free(work.samplers[0]);
  }
  for (size_t i = 0; i < BATCH; i++) sum += least[i];
  return sum / BATCH;
}

static void time_draws(step work, char *const *settings) {
  const float *rows = work.input;
  work.options.temperature = strtod(settings[0], NULL);
  work.options.top_p = strtod(settings[1], NULL);
  work.options.ensure = (uint32_t)strtoul(settings[2], NULL, 10);
  double one = time_response(work, draw_once), bare = time_response(work, read_once), peer = 0;

  /* Half a response gets each sampler past its warm-up and seed. */
  for (size_t i = 0; i < BATCH; i++, work.options.seed++)
    work.samplers[i] = new_sampler(work.key, work.options);
  for (size_t at = 0; at < BATCH / 2; at++) {
    flipmark_logits row = dense(rows + at * work.width, work.width);
    for (size_t i = 0; i < BATCH; i++)
      MUST(flipmark_sampler_sample(work.samplers[i], &row, &(flipmark_token){0}));
  }
  work.rows = BATCH;
  double batch = time_calls(draw_once, &work, 4), bare_batch = time_calls(read_once, &work, 4);

  /* llama.cpp's default chain, whose top-k makes it its fastest. */
  work.options.top_k = 40;
  for (size_t i = 0; i < BATCH; i++)
    peer += time_llama_chain(&work.options, rows + i * work.width, work.width, false) / BATCH;
  printf("%g %g %g %g %g\n", one / 1e6, bare / 1e6, peer / 1e6, batch / 1e6, bare_batch / 1e6);
  for (size_t i = 0; i < BATCH; i++) flipmark_sampler_free(work.samplers[i]);
}

static void start_once(void *context) {
  const step *work = context;
  flipmark_sampler *sampler = new_sampler(work->key, work->options);
  MUST(flipmark_sampler_read_prompt(sampler, work->input, work->rows));
  flipmark_sampler_free(sampler);
}

static void ask_receipt(void *context) {
  MUST(flipmark_sampler_receipt(((step *)context)->samplers[0],
                                &(flipmark_receipt){.size = sizeof(flipmark_receipt)}));
}

static void time_ends(step work, const char *count) {
  work.rows = strtoul(count, NULL, 10);
  MUST(flipmark_memory_new(&work.options.memory));
  double start = time_calls(start_once, &work, 4);
  work.samplers[0] = new_sampler(work.key, work.options);
  for (size_t i = 0; i < work.rows; i++)
    MUST(flipmark_sampler_accept(work.samplers[0], ((const flipmark_token *)work.input)[i]));
  printf("%g %g %g\n", start / 1e6, time_calls(start_once, &work, 4) / 1e6,
         time_calls(ask_receipt, &work, 4) / 1e6);
  flipmark_sampler_free(work.samplers[0]);
  flipmark_memory_free(work.options.memory);
}

static int time_marking(bool draws, char *const *arguments) {
  uint32_t *ends = must_read(arguments[1]);
  void *input = must_read(arguments[3]);
  step work = {
      .options = seeded_options(0), .input = input, .width = strtoul(arguments[2], NULL, 10)};
  flipmark_vocabulary *vocabulary;
  MUST(flipmark_key_load(arguments[0], &work.key));
  flipmark_vocabulary_options spelt = {.size = sizeof spelt,
                                       .count = work.width,
                                       .bytes = (char *)(ends + work.width),
                                       .ends = ends};
  MUST(flipmark_vocabulary_new(&spelt, &vocabulary));
  work.options.vocabulary = vocabulary;
  work.options.signer = flipmark_ed25519();
  if (draws) {
    time_draws(work, arguments + 4);
  } else {
    time_ends(work, arguments[4]);
  }
  flipmark_vocabulary_free(vocabulary);
  flipmark_key_free(work.key);
  free(input);
  free(ends);
  return 0;
}

int main(int argc, char **argv) {
  if (argc >= 4 && !strcmp(argv[1], "detect"))
    return time_detection(argv[2], (const char *const *)argv + 3, (size_t)argc - 3);
  if (argc >= 5 && !strcmp(argv[1], "files"))
    return time_files(argv[2], argv + 3, (size_t)argc - 3);
  if (argc == 9 && !strcmp(argv[1], "draw")) return time_marking(true, argv + 2);
  if (argc == 7 && !strcmp(argv[1], "ends")) return time_marking(false, argv + 2);
  return 2;
}
