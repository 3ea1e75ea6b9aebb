/* Marked passages pasted into unmarked text, and how well spans fit them. The benchmark and its
 * quick test share this. */
#pragma once

#include "toy_model.h"

#include <math.h>
#include <stdlib.h>

enum {
  CANDIDATES = 32,
  PASTE_VOCABULARY = 4096,
  MOST_AROUND = 400,
  LONGEST_PASTE = 3000,
  SENTENCE = 25,
  SPILL = 30
};

typedef struct {
  flipmark_token ids[CANDIDATES];
  float logits[CANDIDATES];
} paste_row;

/* Like a chat model, it is sure of most tokens, and its doubt comes in bursts. Common ids recur. */
typedef struct {
  rng random;
  double spacing; /* The usual gap between its two best logits. */
  double mood;
} paste_writer;

static inline void next_row(paste_writer *writer, paste_row *row) {
  writer->mood = 0.9 * writer->mood + 0.2 * rng_normal(&writer->random);
  double spacing = writer->spacing * exp(writer->mood + 0.7 * rng_normal(&writer->random));
  double level = 0;
  for (size_t i = 0; i < CANDIDATES; i++) {
    row->logits[i] = (float)level;
    level += spacing * log(rng_uniform(&writer->random)) / (double)(i + 1);
  }
  for (size_t i = 0; i < CANDIDATES;) {
    row->ids[i] = (flipmark_token)pow(PASTE_VOCABULARY, sqrt(rng_uniform(&writer->random))) - 1;
    size_t same = 0;
    while (row->ids[same] != row->ids[i]) same++;
    i += same == i;
  }
}

typedef struct {
  size_t count;
  flipmark_token ids[LONGEST_PASTE];
  bool marked[LONGEST_PASTE];
  paste_row rows[LONGEST_PASTE];
  double nats; /* The entropy of all the rows. */
} paste;

static inline double entropy_of(const paste_row *row) {
  double mass = 0, moment = 0;
  for (size_t i = 0; i < CANDIDATES; i++) {
    double level = row->logits[i] - row->logits[0];
    mass += exp(level);
    moment += level * exp(level);
  }
  return log(mass) - moment / mass;
}

static inline void write_into(paste *text, flipmark_sampler *sampler, bool marked,
                              paste_writer *writer, size_t count) {
  for (size_t end = text->count + count; text->count < end; text->count++) {
    paste_row *row = &text->rows[text->count];
    next_row(writer, row);
    flipmark_logits logits = dense(row->logits, CANDIDATES);
    logits.ids = row->ids;
    MUST(flipmark_sampler_sample(sampler, &logits, &text->ids[text->count]));
    text->marked[text->count] = marked;
    text->nats += entropy_of(row);
  }
}

/* The writer's own logits, as a model that helps the detector. */
static inline const char *replay_rows(void *self, const flipmark_token *ids, size_t count,
                                      size_t first, flipmark_reading *reading) {
  const paste *text = self;
  static float values[PASTE_VOCABULARY];
  (void)ids;
  for (size_t at = first; at < count; at++) {
    for (size_t i = 0; i < PASTE_VOCABULARY; i++) values[i] = -INFINITY;
    for (size_t i = 0; i < CANDIDATES; i++)
      values[text->rows[at].ids[i]] = text->rows[at].logits[i];
    flipmark_logits logits = dense(values, PASTE_VOCABULARY);
    if (flipmark_reading_add(reading, &logits)) break;
  }
  return NULL;
}

typedef enum { PASTED, WHOLE, INTERRUPTED } paste_shape;

typedef struct {
  flipmark_key *key;
  bool by_model;
  double spacing;
  size_t length; /* Of the marked passage. */
  paste_shape shape;
} paste_setting;

static inline void make_paste(const paste_setting *setting, uint64_t seed, paste *text) {
  paste_writer writer = {{seed}, setting->spacing, 0}, person = {{~seed}, 0.7, 0};
  flipmark_sampler *marking = new_sampler(setting->key, seeded_options(seed)),
                   *plain = new_sampler(NULL, seeded_options(~seed));
  size_t around = setting->shape == PASTED ? MOST_AROUND : 1;
  size_t before_sentence = setting->length / 4 + rng_below(&writer.random, setting->length / 2);
  text->count = 0;
  write_into(text, plain, false, &person, rng_below(&person.random, around));
  double nats = -text->nats;
  write_into(text, marking, true, &writer, before_sentence);
  if (setting->shape == INTERRUPTED) write_into(text, plain, false, &person, SENTENCE);
  write_into(text, marking, true, &writer, setting->length - before_sentence);
  nats += text->nats;
  write_into(text, plain, false, &person, rng_below(&person.random, around));
  text->nats = nats;
  flipmark_sampler_free(marking);
  flipmark_sampler_free(plain);
}

/* Sums over the texts that were found, but for `nats`, which is a token's mean over all. */
typedef struct {
  double nats, found, log10_p;
  double spilled; /* Texts with over SPILL unmarked tokens in spans. */
  double covered; /* Each text's share of its marked tokens. */
  double split;   /* Texts with several spans, which hold under half of an inserted sentence. */
} paste_tally;

static inline paste_tally try_pastes(const paste_setting *setting, uint64_t trials) {
  paste *text = must_allocate(1, sizeof *text);
  flipmark_detector *detector = new_detector(setting->key, 0, false);
  flipmark_model model = {.size = sizeof model,
                          .self = text,
                          .vocabulary = PASTE_VOCABULARY,
                          .window = LONGEST_PASTE,
                          .read = replay_rows};
  if (setting->by_model) MUST(flipmark_detector_set_model(detector, &model));
  paste_tally tally = {0};
  for (uint64_t trial = 0; trial < trials; trial++) {
    reseed_key(setting->key, trial);
    make_paste(setting, trial, text);
    tally.nats += text->nats / (double)(setting->length * trials);
    const flipmark_result *result;
    MUST(flipmark_detect_ids(detector, text->ids, text->count, &result));
    if (result->verdict != FLIPMARK_MARKED) continue;
    size_t in_spans[2] = {0};
    for (const flipmark_span *span = result->spans; span < result->spans + result->span_count;
         span++)
      for (size_t i = span->start; i < span->end; i++) in_spans[text->marked[i]]++;
    tally.found++;
    tally.log10_p += result->log10_p;
    tally.spilled += in_spans[false] > SPILL;
    tally.covered += (double)in_spans[true] / (double)setting->length;
    tally.split += result->span_count > 1 && 2 * in_spans[false] < SENTENCE;
  }
  flipmark_detector_free(detector);
  free(text);
  return tally;
}
