/* Detection with a model's help: valid for any model, and stronger with a good one. */
#include "detect/model/points.h"
#include "support.h"

enum { LENGTH = 200, LONG_TEXT = 3000 };
typedef enum { RIGHT, WRONG, HOSTILE, FLAT, FORCED, MODEL_KINDS, BROKEN, LAZY, FAILING } model_kind;

/* Its logits depend on the last token alone, so any window will do. */
typedef struct {
  model_kind kind;
  size_t rows, longest;
} bigram_model;

static void bigram_logits(flipmark_token last, uint64_t salt, float logits[TOY_VOCABULARY]) {
  toy_logits(&(rng){(uint64_t)last + salt}, 12, logits);
}

static const char *read_bigrams(void *self, const flipmark_token *ids, size_t count, size_t first,
                                flipmark_reading *reading) {
  bigram_model *model = self;
  if (model->kind == FAILING) return "no memory on the device";
  model->longest = MAX(model->longest, count);
  for (size_t i = first; i < count - (model->kind == LAZY); i++, model->rows++) {
    float row[TOY_VOCABULARY];
    bigram_logits(ids[i - 1], model->kind == RIGHT ? 0 : 5000, row);
    for (size_t t = 0; t < TOY_VOCABULARY && model->kind >= FLAT; t++)
      row[t] = model->kind == FORCED ? -INFINITY : 0;
    /* It sees the answer, and claims that one rival was far likelier, or that none was. */
    if (model->kind == HOSTILE)
      row[7] = 60 + (i % 3 ? 0 : 1e30F), row[ids[i]] = i % 5 ? 55 : -INFINITY;
    if (model->kind == FORCED) row[ids[i]] = 0;
    if (model->kind == BROKEN) row[3] = NAN;
    flipmark_logits logits = dense(row, TOY_VOCABULARY);
    if (flipmark_reading_add(reading, &logits)) break;
  }
  return NULL;
}

static flipmark_model model_of(bigram_model *model) {
  return (flipmark_model){.size = sizeof(flipmark_model),
                          .self = model,
                          .vocabulary = TOY_VOCABULARY,
                          .window = 128,
                          .read = read_bigrams};
}

static flipmark_detector *helped_detector(const flipmark_key *key, bigram_model *model,
                                          bool whole) {
  flipmark_detector *detector = new_detector(key, 0, whole);
  flipmark_model callback = model_of(model);
  MUST(flipmark_detector_set_model(detector, &callback));
  return detector;
}

static void write_text(const flipmark_key *key, flipmark_sampler_options options,
                       flipmark_token *ids, size_t count) {
  flipmark_sampler *sampler = new_sampler(key, options);
  for (size_t i = 0; i < count; i++) {
    float row[TOY_VOCABULARY];
    bigram_logits(i ? ids[i - 1] : (flipmark_token)(options.seed % TOY_VOCABULARY), 0, row);
    flipmark_logits logits = dense(row, TOY_VOCABULARY);
    MUST(flipmark_sampler_sample(sampler, &logits, &ids[i]));
  }
  flipmark_sampler_free(sampler);
}

TEST(p_is_valid_whatever_the_model) {
  flipmark_key *key = seeded_key(0, .scheme = "pf", .context = 2);
  for (size_t trial_kind = 0; trial_kind < 2 * MODEL_KINDS; trial_kind++) {
    bigram_model model = {.kind = (model_kind)(trial_kind / 2)};
    bool whole = trial_kind % 2;
    flipmark_detector *detector = helped_detector(key, &model, whole);
    flipmark_token ids[40];
    write_text(NULL, seeded_options(trial_kind), ids, COUNT_OF(ids));
    /* One context with several tokens after it. */
    for (size_t i = 25; i < COUNT_OF(ids); i++) ids[i] = i % 3 ? 5 : (flipmark_token)i;
    double tenths = 0, hundredths = 0, trials = CASES(1400);
    for (uint64_t trial = 0; trial < CASES(1400); trial++) {
      reseed_key(key, trial);
      double p = detect(detector, ids, COUNT_OF(ids))->p_value;
      tenths += p <= 0.1;
      hundredths += p <= 0.01;
    }
    double slack = 3.4 * sqrt(0.1 * trials);
    assert_between(tenths, whole && model.kind == RIGHT ? 0.08 * trials - slack : 0,
                   0.1 * trials + slack);
    assert_between(hundredths, 0, 0.01 * trials + 3.4 * sqrt(0.01 * trials));
    flipmark_detector_free(detector);
  }
  flipmark_key_free(key);
}

TEST(the_tail_is_that_of_the_points) {
  static fm_points table;
  fm_points_fill(&table);
  fm_total_law law = {.table = &table};
  const size_t kinds[] = {2, 52, 72, 74, 95, 146};
  for (size_t i = 0; i < COUNT_OF(kinds); i++) law.counts[kinds[i]]++;
  rng random = {1};
  double reached[5] = {0}, trials = CASES(400000);
  for (size_t trial = 0; trial < CASES(400000); trial++) {
    int total = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
      double wait = -log(rng_uniform(&random));
      total += fm_points_for(&table.classes[kinds[i]], wait, -log(rng_uniform(&random)));
    }
    for (int i = 0; i < 5; i++) reached[i] += total >= 8 * i - 16;
  }
  double ln_p, last = 0;
  for (int i = 0; i < 5; i++) {
    assert_ok(fm_total_ln_tail(&law, 8 * i - 16, &ln_p));
    assert_near(reached[i], trials * exp(ln_p), 4 * sqrt(trials * exp(ln_p)));
  }
  law = (fm_total_law){.table = &table, .counts = {[62] = 300}, .tails = law.tails};
  for (long total = -3000; total < 3000; total += 100, last = ln_p) {
    assert_ok(fm_total_ln_tail(&law, total, &ln_p));
    assert_between(ln_p, -1e4, last);
  }
  assert_true(last < -300);
  fm_buffer_free(&law.tails);
}

TEST(a_good_model_doubles_the_evidence_and_a_bad_one_costs_little) {
  for (size_t kind = 0; kind < 2; kind++) {
    flipmark_key *key = key_of_kind(kind, 1);
    flipmark_detector *plain = new_detector(key, 0, false);
    for (model_kind trust = 0; trust < MODEL_KINDS; trust++) {
      bigram_model model = {.kind = trust};
      flipmark_detector *helped = helped_detector(key, &model, false);
      double with = 0, without = 0;
      for (uint64_t seed = 0; seed < 10; seed++) {
        flipmark_token ids[LENGTH];
        write_text(key, seeded_options(seed), ids, LENGTH);
        double alone = detect(plain, ids, LENGTH)->log10_p,
               together = detect(helped, ids, LENGTH)->log10_p;
        assert_between(together, -INFINITY, alone + log10(5) + 1e-9);
        with += together;
        without += alone;
      }
      if (trust == RIGHT) assert_between(with / without, 2, INFINITY);
      flipmark_detector_free(helped);
    }
    flipmark_detector_free(plain);
    flipmark_key_free(key);
  }
}

TEST(a_long_text_is_read_once_for_a_ring_and_its_spans_are_placed) {
  static flipmark_token ids[LONG_TEXT];
  flipmark_key *keys[] = {key_of_kind(2, 1), seeded_key(2, .context = 3),
                          seeded_key(3, .variants = 8)};
  flipmark_sampler_options options = seeded_options(1);
  random_ids(&(rng){1}, TOY_VOCABULARY, ids, LONG_TEXT);
  options.payload = 6;
  write_text(keys[2], options, ids + 2000, 300);
  flipmark_detector *detector;
  assert_ok(flipmark_detector_new(
      &(flipmark_detector_options){.size = sizeof(flipmark_detector_options), .evidence = true},
      &detector));
  for (size_t i = 0; i < 3; i++) assert_ok(flipmark_detector_add_key(detector, keys[i], NULL));
  bigram_model model = {.kind = RIGHT};
  flipmark_model callback = model_of(&model);
  assert_ok(flipmark_detector_set_model(detector, &callback));
  const flipmark_result *result = detect(detector, ids, LONG_TEXT);
  assert_true(result->by_model && result->key == keys[2] && result->payload == 6 &&
              result->span_count == 1);
  assert_near(result->spans->start, 2000, 40);
  assert_near(result->spans->end, 2300, 40);
  assert_true(result->evidence[2100].scored && !result->evidence[1].scored);
  assert_true(model.rows == LONG_TEXT - 1 && model.longest == callback.window);
  for (size_t count = 0; count < 6; count++)
    assert_int_equal(detect(detector, ids, count)->verdict, FLIPMARK_TOO_SHORT);
  flipmark_detector_free(detector);
  for (size_t i = 0; i < 3; i++) flipmark_key_free(keys[i]);
}

TEST(a_model_that_fails_or_does_not_suit_is_an_error) {
  flipmark_key *key = key_of_kind(0, 1), *seeded = key_of_kind(5, 1);
  bigram_model model = {.kind = BROKEN};
  flipmark_model callback = model_of(&model);
  flipmark_detector *detector = helped_detector(key, &model, false),
                    *other = new_detector(seeded, 0, false);
  const flipmark_result *result;
  flipmark_token ids[] = {1, 2, 3, 4, 5, TOY_VOCABULARY};
  assert_refused(ARGUMENT, flipmark_detect_ids(detector, ids, 6, &result),
                 "beyond the model's 1000");
  assert_refused(ARGUMENT, flipmark_detect_ids(detector, ids, 5, &result), "NaN");
  model.kind = LAZY;
  assert_refused(ARGUMENT, flipmark_detect_ids(detector, ids, 5, &result), "too few");
  model.kind = FAILING;
  assert_refused(MODEL, flipmark_detect_ids(detector, ids, 5, &result), "no memory on the device");
  assert_refused(ARGUMENT, flipmark_detector_set_model(other, &callback), "leave the model out");
  memcpy(key->fingerprint, "0123456789abcdef", FM_NAME_SIZE);
  MUST(fm_key_complete(key));
  assert_refused(TOKENIZER, flipmark_detector_set_model(detector, &callback),
                 "needs 0123456789abcdef");
  flipmark_detector_free(detector);
  flipmark_detector_free(other);
  flipmark_key_free(key);
  flipmark_key_free(seeded);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(p_is_valid_whatever_the_model),
      cmocka_unit_test(the_tail_is_that_of_the_points),
      cmocka_unit_test(a_good_model_doubles_the_evidence_and_a_bad_one_costs_little),
      cmocka_unit_test(a_long_text_is_read_once_for_a_ring_and_its_spans_are_placed),
      cmocka_unit_test(a_model_that_fails_or_does_not_suit_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
