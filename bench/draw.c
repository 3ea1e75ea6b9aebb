/* The cost of a draw: bench_draw [ROWS.f32 WIDTH]. Each row is timed while it is in the cache, as
 * it is when a model has just written it, with new noise for every draw. */
#include "bare_maximum.h"
#include "llama_chains.h"
#include "stopwatch.h"
#include "toy_vocabulary.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 256 };
enum { ZIPF_ROWS = 12, DRAWS = 100, MOST_FILE_ROWS = 64, TARGET_WIDTH = 128256, MOST_SETS = 5 };

typedef struct {
  char name[32];
  size_t width, count;
  float *values;
} row_set;

typedef enum {
  BARE,
  PF,
  GUMBEL,
  UNMARKED,
  CHAIN,
  TOP_P,
  GREEDY,
  BF16,
  LIST,
  GREEN,
  GREEN_CHAIN,
  CGZ,
  SEEDED,
  WORDS,
  WORDS_CHAIN,
  COOL,
  COOL_WORDS,
  ENSURED,
  LLAMA_CHAIN,
  LLAMA_PLAIN,
  LLAMA_TOP_P,
  LLAMA_GREEDY,
  LLAMA_FILLED,
  WORK_KINDS
} work_kind;

static const struct {
  const char *name, *scheme;
  double temperature;
  uint32_t top_k;
  double top_p, min_p;
} works[WORK_KINDS] = {
    [BARE] = {"A bare SIMD maximum", NULL, 1, 0, 1, 0},
    [PF] = {"**`pf`**", "pf", 1, 0, 1, 0},
    [GUMBEL] = {"`gumbel`", "gumbel", 1, 0, 1, 0},
    [UNMARKED] = {"Unmarked Permute-and-Flip", NULL, 1, 0, 1, 0},
    [CHAIN] = {"`pf`, top-k 40, top-p 0.95, min-p 0.05", "pf", 1, 40, 0.95, 0.05},
    [TOP_P] = {"`pf`, top-p 0.95", "pf", 1, 0, 0.95, 0},
    [GREEDY] = {"Greedy", NULL, 0, 0, 1, 0},
    [BF16] = {"`pf`, bf16", "pf", 1, 0, 1, 0},
    [LIST] = {"`pf`, from llama.cpp's candidates", "pf", 1, 0, 1, 0},
    [GREEN] = {"`green-red`", "green-red", 1, 0, 1, 0},
    [GREEN_CHAIN] = {"`green-red`, the three cuts", "green-red", 1, 40, 0.95, 0.05},
    [CGZ] = {"`cgz`", "cgz", 1, 0, 1, 0},
    [SEEDED] = {"`gumbel`, undetectable", "gumbel", 1, 0, 1, 0},
    [WORDS] = {"`pf` on words", "pf", 1, 0, 1, 0},
    [WORDS_CHAIN] = {"`pf` on words, the three cuts", "pf", 1, 40, 0.95, 0.05},
    [COOL] = {"`pf` at 0.7", "pf", 0.7, 0, 1, 0},
    [COOL_WORDS] = {"`pf` on words at 0.7", "pf", 0.7, 0, 1, 0},
    [ENSURED] = {"`pf` at 0.7 with `ensure`, always pushing", "pf", 0.7, 0, 1, 0},
    [LLAMA_CHAIN] = {"llama.cpp, the three cuts", NULL, 1, 40, 0.95, 0.05},
    [LLAMA_PLAIN] = {"llama.cpp, no cut", NULL, 1, 0, 1, 0},
    [LLAMA_TOP_P] = {"llama.cpp, top-p 0.95", NULL, 1, 0, 0.95, 0},
    [LLAMA_GREEDY] = {"llama.cpp, greedy", NULL, 0, 0, 1, 0},
    [LLAMA_FILLED] = {"llama.cpp, the three cuts, from its candidates", NULL, 1, 40, 0.95, 0.05},
};

static row_set new_rows(const char *name, size_t width, size_t count) {
  row_set rows = {"", width, count, aligned_alloc(64, width * count * sizeof(float))};
  if (!rows.values) abort();
  snprintf(rows.name, sizeof rows.name, "%s %zu", name, width);
  memset(rows.values, 0, width * count * sizeof(float));
  return rows;
}

/* From an exponent of 0.9, which is about 10 nats, to 2.2, which is about 1.4. */
static row_set zipf_rows(size_t width) {
  row_set rows = new_rows("Zipf", width, ZIPF_ROWS);
  rng random = {width};
  for (size_t r = 0; r < ZIPF_ROWS; r++) {
    float *row = rows.values + r * width;
    for (size_t i = 0; i < width; i++) {
      size_t other = rng_below(&random, i + 1);
      row[i] = row[other];
      row[other] = (float)(-(0.9 + 1.3 * (double)r / (ZIPF_ROWS - 1)) * log((double)i + 1));
    }
  }
  return rows;
}

static row_set file_rows(const char *path, size_t width) {
  row_set rows = new_rows("Real", width, MOST_FILE_ROWS);
  FILE *file = fopen(path, "rb");
  if (!file || !(rows.count = fread(rows.values, width * sizeof(float), MOST_FILE_ROWS, file)))
    abort();
  fclose(file);
  return rows;
}

typedef struct {
  const char *backend;
  flipmark_sampler *sampler;
  flipmark_logits logits;
  bool follows_block;
  rng random;
} job;

static void read_once(void *context) {
  const job *work = context;
  volatile float most = bare_maximum(work->backend, work->logits.values, work->logits.count);
  (void)most;
}

/* One row would soon repeat its contexts, so each draw is followed by a forced token. */
static void draw_once(void *context) {
  job *work = context;
  flipmark_token token;
  MUST(flipmark_sampler_choose(work->sampler, &work->logits, &token));
  if (!work->follows_block) token = (flipmark_token)rng_below(&work->random, work->logits.count);
  MUST(flipmark_sampler_accept(work->sampler, token));
}

static flipmark_logits lay_out(work_kind kind, const float *row, size_t width, void *memory) {
  flipmark_logits logits = dense(row, width);
  uint32_t *words = memory, bits;
  for (size_t i = 0; i < width; i++) {
    memcpy(&bits, &row[i], sizeof bits);
    if (kind == BF16) ((uint16_t *)memory)[i] = (uint16_t)(bits >> 16);
    if (kind == LIST) memcpy(words + 3 * i, (uint32_t[]){(uint32_t)i, bits, 0}, 12);
  }
  if (kind == BF16)
    return (flipmark_logits){sizeof logits, memory, width, FLIPMARK_BF16, 0, NULL, 0};
  if (kind == LIST)
    return (flipmark_logits){sizeof logits, words + 1, width, FLIPMARK_F32, 12, memory, 12};
  return logits;
}

static double time_work(const char *backend, work_kind kind, const row_set *rows) {
  flipmark_sampler_options options = seeded_options(1);
  options.temperature = works[kind].temperature;
  options.top_k = works[kind].top_k;
  options.top_p = works[kind].top_p;
  options.min_p = works[kind].min_p;
  options.warm_up_bits = 0;
  bool words = kind == WORDS || kind == WORDS_CHAIN || kind == COOL_WORDS;
  flipmark_vocabulary *vocabulary =
      words || kind == ENSURED ? toy_vocabulary(rows->width, NULL, 0) : NULL;
  options.vocabulary = vocabulary;
  options.ensure = kind == ENSURED ? 100 : 0;
  flipmark_key *key =
      works[kind].scheme
          ? seeded_key(1, .scheme = works[kind].scheme, .undetectable = kind == SEEDED,
                       .words = words, .vocabulary = (uint32_t)rows->width)
          : NULL;
  job work = {backend, new_sampler(key, options), {0}, key && key->info.seed_bits, {1}};
  flipmark_token opening[16];
  toy_continue(work.sampler, &work.random, 0.1, opening, COUNT_OF(opening));
  void *memory = aligned_alloc(64, 12 * rows->width);
  double sum = 0;
  for (size_t r = 0; r < rows->count; r++) {
    const float *row = rows->values + r * rows->width;
    work.logits = lay_out(kind, row, rows->width, memory);
    if (kind < LLAMA_CHAIN) sum += time_calls(kind == BARE ? read_once : draw_once, &work, DRAWS);
#ifdef WITH_LLAMA
    if (kind >= LLAMA_CHAIN)
      sum += time_llama_chain(&options, row, rows->width, kind == LLAMA_FILLED);
#endif
  }
  free(memory);
  flipmark_sampler_free(work.sampler);
  flipmark_key_free(key);
  flipmark_vocabulary_free(vocabulary);
  return sum > 0 ? sum / (double)rows->count : NAN;
}

typedef struct {
  const char *backend;
  flipmark_sampler *samplers[BATCH];
  float *values;
  size_t width;
  rng random;
} batch;

static void read_batch(void *context) {
  const batch *work = context;
  volatile float most = bare_maximum(work->backend, work->values, BATCH * work->width);
  (void)most;
}

static void draw_batch(void *context) {
  batch *work = context;
  flipmark_token tokens[BATCH];
  flipmark_logits first = dense(work->values, work->width);
  MUST(flipmark_sampler_choose_batch(work->samplers, BATCH, &first,
                                     (ptrdiff_t)(work->width * sizeof(float)), tokens));
  for (size_t i = 0; i < BATCH; i++)
    MUST(flipmark_sampler_accept(work->samplers[i],
                                 (flipmark_token)rng_below(&work->random, work->width)));
}

typedef struct {
  double bare, draw;
} batch_times;

/* For each row of a batch that is too large for the caches. Memory's speed drifts, so the two are
 * timed by turns. */
static batch_times time_batch(const char *backend, const row_set *rows) {
  const size_t width = rows->width;
  batch work = {backend, {0}, aligned_alloc(64, BATCH * width * sizeof(float)), width, {1}};
  if (!work.values) abort();
  flipmark_key *key = seeded_key(1, .scheme = "pf", .vocabulary = (uint32_t)width);
  for (size_t i = 0; i < BATCH; i++) {
    memcpy(work.values + i * width, rows->values + i % rows->count * width, width * sizeof(float));
    flipmark_token opening[16];
    work.samplers[i] = new_sampler(key, seeded_options(i));
    toy_continue(work.samplers[i], &work.random, 0.1, opening, COUNT_OF(opening));
  }
  batch_times times = {INFINITY, INFINITY};
  for (int turn = 0; turn < 3; turn++) {
    times.bare = fmin(times.bare, time_calls(read_batch, &work, 1) / BATCH);
    times.draw = fmin(times.draw, time_calls(draw_batch, &work, 1) / BATCH);
  }
  for (size_t i = 0; i < BATCH; i++) flipmark_sampler_free(work.samplers[i]);
  flipmark_key_free(key);
  free(work.values);
  return times;
}

static void print_target(const char *what, double ratio, double bound, bool at_most) {
  printf("| %s | %.2f | %s %g | %s |\n", what, ratio, at_most ? "at most" : "at least", bound,
         outcome(at_most ? ratio <= bound : ratio >= bound));
}

static void report(const char *backend, const row_set *sets, size_t set_count) {
  double times[WORK_KINDS][MOST_SETS];
  printf("\n### %s\n\n| Microseconds a draw |", backend);
  for (size_t s = 0; s < set_count; s++) printf(" %s |", sets[s].name);
  printf("\n|---|%.*s\n", (int)(4 * set_count), "--:|--:|--:|--:|--:|");
  for (work_kind kind = 0; kind < WORK_KINDS; kind++) {
    printf("| %s |", works[kind].name);
    for (size_t s = 0; s < set_count; s++)
      printf(" %.1f |", times[kind][s] = time_work(backend, kind, &sets[s]));
    putchar('\n');
  }
  batch_times batches[MOST_SETS];
  printf("| A bare maximum, in %d rows from memory |", BATCH);
  for (size_t s = 0; s < set_count; s++)
    printf(" %.1f |", (batches[s] = time_batch(backend, &sets[s])).bare);
  printf("\n| `pf`, in %d rows from memory |", BATCH);
  for (size_t s = 0; s < set_count; s++) printf(" %.1f |", batches[s].draw);
  putchar('\n');
  enum { USUAL = 1, FLAT = 3 };
  double draw = times[PF][USUAL],
         fastest_chain = fmin(times[LLAMA_CHAIN][USUAL], times[LLAMA_PLAIN][USUAL]);
  printf("\n| Zipf %d | Ratio | Target | |\n|---|--:|---|---|\n", TARGET_WIDTH);
  print_target("`pf` over a bare maximum", draw / times[BARE][USUAL], 1.6, true);
  print_target("The same, from memory", batches[USUAL].draw / batches[USUAL].bare, 1.2, true);
  print_target("llama.cpp's fastest sampling chain over `pf`", fastest_chain / draw, 10, false);
  print_target("The three cuts, llama.cpp over ours",
               times[LLAMA_CHAIN][USUAL] / times[CHAIN][USUAL], 5, false);
  print_target("Top-p over no cut", times[TOP_P][USUAL] / draw, 3, true);
  print_target("Flat over Zipf", times[PF][FLAT] / draw, 3, true);
  print_target("`green-red` over `pf`", times[GREEN][USUAL] / draw, 1.4, true);
  print_target("`cgz` over `pf`", times[CGZ][USUAL] / draw, 4, true);
  print_target("Words over tokens", times[WORDS][USUAL] / draw, 2, true);
  print_target("`ensure` over a plain draw", times[ENSURED][USUAL] / times[COOL][USUAL], 1.3, true);
}

static void report_memory(const row_set *rows) {
  flipmark_key *key = seeded_key(1, .scheme = "green-red");
  flipmark_sampler_options options = seeded_options(1);
  options.top_p = 0.95;
  size_t before = bytes_in_use();
  job work = {.sampler = new_sampler(key, options), .logits = dense(rows->values, rows->width)};
  for (int i = 0; i < 4096; i++) draw_once(&work);
  size_t used = bytes_in_use() - before;
  printf("\nA sampler holds %zu KB after 4,096 draws from %zu logits (target: under 1 MB, %s).\n",
         used / 1000, rows->width, outcome(used < 1000000));
  flipmark_sampler_free(work.sampler);
  flipmark_key_free(key);
}

int main(int argc, char **argv) {
  row_set sets[MOST_SETS] = {zipf_rows(32000), zipf_rows(TARGET_WIDTH), zipf_rows(262144),
                             new_rows("Flat", TARGET_WIDTH, 4)};
  size_t set_count = 4;
  if (argc == 3) sets[set_count++] = file_rows(argv[1], strtoul(argv[2], NULL, 10));
  for (size_t i = 0; flipmark_backend_name(i) && (!i || flipmark_backend_name(i + 1)); i++) {
    setenv("FLIPMARK_BACKEND", flipmark_backend_name(i), 1);
    report(flipmark_backend_name(i), sets, set_count);
  }
  report_memory(&sets[2]);
  for (size_t s = 0; s < set_count; s++) free(sets[s].values);
  return 0;
}
