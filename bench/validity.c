/* False positives on human text, by simulation. It prints Markdown.
 *
 *   bench_validity levels SETTING TRIALS TOKENIZER TEXTS.jsonl...
 *   bench_validity spread SETTING KEYS TOKENIZER TEXTS.jsonl... */
#include "tokenizer/open.h"
#include "toy_model.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KEYS = 2, LEVELS = 5, SHORTEST_PASSAGE = 100, LONGEST_PASSAGE = 1600 };

typedef struct {
  const char *name;
  bool whole;
  flipmark_key_options keys[MOST_KEYS]; /* A key with no scheme is left out. */
} setting;

static const setting SETTINGS[] = {
    {"ring", false, {{.scheme = "pf", .variants = 2}, {.scheme = "green-red", .context = 4}}},
    {"default", false, {{.scheme = "pf"}}},
    {"whole", true, {{.scheme = "pf"}}},
    {"undetectable", false, {{.scheme = "gumbel", .undetectable = true}}},
    {"cgz", false, {{.scheme = "cgz", .vocabulary = 1 << 18}}},
    {"words", false, {{.scheme = "pf", .words = true}}},
    {"words-whole", true, {{.scheme = "pf", .words = true}}},
    {"words-ring",
     false,
     {{.scheme = "pf", .variants = 2, .words = true},
      {.scheme = "gumbel", .context = 3, .words = true}}},
    {"words-1", false, {{.scheme = "pf", .context = 1, .words = true}}},
    {"words-1-whole", true, {{.scheme = "pf", .context = 1, .words = true}}},
    {"green-red", false, {{.scheme = "green-red"}}},
    {"green-red-whole", true, {{.scheme = "green-red"}}},
    {"unigram", false, {{.scheme = "unigram"}}},
    {"unigram-whole", true, {{.scheme = "unigram"}}},
};

typedef struct {
  flipmark_detector *detector;
  flipmark_key *keys[MOST_KEYS];
  size_t key_count;
  uint64_t next_seed;
} rig;

static _Noreturn void quit(const char *subject, const char *problem) {
  fprintf(stderr, "bench_validity: %s: %s\n", subject, problem);
  exit(2);
}

static json_t *read_texts(char **paths) {
  json_t *texts = json_array();
  char *line = NULL;
  size_t capacity = 0;
  for (; *paths; paths++) {
    FILE *file = fopen(*paths, "r");
    if (!file) quit(*paths, "cannot be read");
    while (getline(&line, &capacity, file) > 0) {
      json_t *row = json_loads(line, 0, NULL), *text = json_object_get(row, "text");
      if (!json_is_string(text)) quit(*paths, "a row has no 'text'");
      json_array_append(texts, text);
      json_decref(row);
    }
    fclose(file);
  }
  free(line);
  if (!json_array_size(texts)) quit("the input", "holds no text");
  return texts;
}

static rig rig_new(const setting *chosen, const flipmark_tokenizer *encoding) {
  rig made = {0};
  flipmark_detector_options options = {.size = sizeof options, .whole = chosen->whole};
  MUST(flipmark_detector_new(&options, &made.detector));
  for (size_t i = 0; i < MOST_KEYS && chosen->keys[i].scheme; i++) {
    flipmark_key_options settings = chosen->keys[i];
    settings.size = sizeof settings;
    made.keys[made.key_count++] = make_seeded_key(made.next_seed++, settings);
    MUST(flipmark_detector_add_key(made.detector, made.keys[i], encoding));
  }
  return made;
}

static void rig_change_keys(rig *self) {
  for (size_t i = 0; i < self->key_count; i++) reseed_key(self->keys[i], self->next_seed++);
}

static void rig_free(rig *self) {
  flipmark_detector_free(self->detector);
  for (size_t i = 0; i < self->key_count; i++) flipmark_key_free(self->keys[i]);
}

static const flipmark_result *test_random_passage(rig *self, const json_t *texts, rng *random) {
  const json_t *chosen = json_array_get(texts, rng_below(random, json_array_size(texts)));
  const char *text = json_string_value(chosen);
  size_t whole = json_string_length(chosen),
         length = SHORTEST_PASSAGE + rng_below(random, LONGEST_PASSAGE - SHORTEST_PASSAGE + 1);
  if (length > whole) length = whole;
  size_t start = rng_below(random, whole - length + 1), end = start + length;
  while ((text[start] & 0xC0) == 0x80) start++;
  while ((text[end] & 0xC0) == 0x80) end++;
  const flipmark_result *result;
  MUST(flipmark_detect_text(self->detector, text + start, end - start, &result));
  return result;
}

static const setting *setting_named(const char *name) {
  for (size_t i = 0; i < COUNT_OF(SETTINGS); i++)
    if (strcmp(SETTINGS[i].name, name) == 0) return &SETTINGS[i];
  quit(name, "is not a setting; bench/validity.c lists them");
}

static void print_levels(const setting *chosen, size_t trials, const json_t *texts,
                         const flipmark_tokenizer *encoding) {
  rig trial = rig_new(chosen, encoding);
  rng random = {1};
  size_t flagged[LEVELS] = {0}, cleaned = 0;
  for (size_t i = 0; i < trials; i++) {
    rig_change_keys(&trial);
    const flipmark_result *result = test_random_passage(&trial, texts, &random);
    cleaned += result->cleaned;
    for (int level = 0; level < LEVELS; level++) flagged[level] += result->log10_p <= -2 - level;
  }
  rig_free(&trial);
  puts("| Setting | Trials | Decided by a cleaned copy | 1e-2 | 1e-3 | 1e-4 | 1e-5 | 1e-6 |\n"
       "|---|--:|--:|--:|--:|--:|--:|--:|");
  printf("| %s | %zu | %zu |", chosen->name, trials, cleaned);
  for (int level = 0; level < LEVELS; level++)
    printf(" %zu of %g |", flagged[level], (double)trials * pow(10, -2 - level));
  putchar('\n');
}

static int by_value(const void *left, const void *right) {
  const double *a = left, *b = right;
  return (*a > *b) - (*a < *b);
}

/* One key's luck with a corpus. */
typedef struct {
  double flagged; /* The percentage of texts with p <= 0.01. */
  double shift;   /* Their mean score above chance, in deviations, if the scores are Exp(1). */
} luck;

static luck luck_with(rig *self, const json_t *texts) {
  luck found = {0};
  double count = (double)json_array_size(texts);
  for (size_t i = 0; i < json_array_size(texts); i++) {
    const json_t *text = json_array_get(texts, i);
    const flipmark_result *result;
    MUST(flipmark_detect_text(self->detector, json_string_value(text), json_string_length(text),
                              &result));
    double scored = (double)MAX(result->scored, 1);
    found.flagged += (result->p_value <= 0.01) * 100 / count;
    found.shift += (result->score - (double)result->scored) / sqrt(scored) / count;
  }
  return found;
}

static void print_spread(const setting *chosen, size_t keys, const json_t *texts,
                         const flipmark_tokenizer *encoding) {
  rig trial = rig_new(chosen, encoding);
  double *percents = must_allocate(keys, sizeof *percents), sum = 0, shifts = 0, squares = 0;
  for (size_t i = 0; i < keys; i++) {
    rig_change_keys(&trial);
    luck found = luck_with(&trial, texts);
    sum += percents[i] = found.flagged;
    shifts += found.shift / (double)keys;
    squares += found.shift * found.shift / (double)keys;
  }
  qsort(percents, keys, sizeof *percents, by_value);
  /* Even independent texts would leave this much. */
  double noise = 1 / (double)json_array_size(texts);
  puts("| Setting | Mean | Median key | Worst key in 100 | Worst key | Deviation of a key's shift "
       "|\n"
       "|---|--:|--:|--:|--:|--:|");
  printf("| %s | %.3f%% | %.1f%% | %.1f%% | %.1f%% | %.3f |\n", chosen->name, sum / (double)keys,
         percents[keys / 2], percents[keys * 99 / 100], percents[keys - 1],
         sqrt(MAX(squares - shifts * shifts - noise, 0)));
  free(percents);
  rig_free(&trial);
}

int main(int argc, char **argv) {
  bool levels = argc > 5 && strcmp(argv[1], "levels") == 0;
  if (!levels && !(argc > 5 && strcmp(argv[1], "spread") == 0))
    quit("usage", "(levels SETTING TRIALS | spread SETTING KEYS) TOKENIZER TEXTS.jsonl...");
  char **rest = argv + 3, error[TOKENIZER_ERROR_SIZE];
  size_t count = strtoul(rest[0], NULL, 10);
  if (!count) quit(rest[0], "is not a count");
  tokenizer *source = tokenizer_open(rest[1], error);
  if (!source) quit(rest[1], error);
  encoder *encoding = encoder_new(source);
  if (!encoding) quit(rest[1], "out of memory");
  flipmark_tokenizer callback = encoder_callback(encoding);
  json_t *texts = read_texts(rest + 2);
  if (levels) {
    print_levels(setting_named(argv[2]), count, texts, &callback);
  } else {
    print_spread(setting_named(argv[2]), count, texts, &callback);
  }
  json_decref(texts);
  encoder_free(encoding);
  tokenizer_close(source);
  return 0;
}
