/* Marks are found, placed and attributed. */
#include "support.h"

enum { PASSAGE = 200 };

static void plant(const flipmark_key *key, uint64_t seed, int32_t payload, flipmark_token *ids,
                  size_t count) {
  flipmark_sampler_options options = seeded_options(seed);
  options.payload = payload;
  toy_response(key, options, ids, count);
}

static void assert_span(const flipmark_span *span, size_t start, size_t end, size_t within) {
  assert_near(span->start, (double)start, (double)within);
  assert_near(span->end, (double)end, (double)within);
  assert_true(span->log10_p <= -6);
}

/* From the first span's start to the last one's end, since a dull stretch may split a passage. */
static flipmark_span extent_of(const flipmark_result *result) {
  assert_between(result->span_count, 1, 3);
  return (flipmark_span){.start = result->spans->start,
                         .end = result->spans[result->span_count - 1].end,
                         .log10_p = result->log10_p};
}

TEST(short_texts_are_too_short) {
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 1);
    flipmark_detector *detector = new_detector(key, 0, false);
    for (size_t count = 0; count <= 4; count++) {
      const flipmark_result *result =
          detect(detector, count ? (const flipmark_token[]){1, 2, 3, 4} : NULL, count);
      assert_int_equal(result->verdict, FLIPMARK_TOO_SHORT);
      assert_true(result->p_value == 1 && result->log10_p == 0 && !signbit(result->log10_p));
    }
    flipmark_detector_free(detector);
    flipmark_key_free(key);
  }
}

TEST(repeats_score_once) {
  flipmark_key *key = seeded_key(1, .scheme = "pf");
  flipmark_detector *detector = new_detector(key, 0, false);
  flipmark_token ids[300];
  for (size_t i = 0; i < COUNT_OF(ids); i++) ids[i] = (flipmark_token)(i % 5);
  assert_int_equal(detect(detector, ids, COUNT_OF(ids))->scored, 5);
  for (uint64_t seed = 0; seed < 300; seed++) {
    size_t count = 1 + seed, distinct = 0;
    random_ids(&(rng){seed}, 3, ids, count);
    bool seen[243] = {0};
    for (size_t i = 0, run = 0; i < count; i++) {
      run = (3 * run + (size_t)ids[i]) % 243;
      distinct += i >= 4 && !seen[run];
      seen[run] |= i >= 4;
    }
    const flipmark_result *result = detect(detector, ids, count);
    assert_int_equal(result->scored, distinct);
    assert_int_equal(result->verdict, distinct < 16 ? FLIPMARK_TOO_SHORT : FLIPMARK_NO_EVIDENCE);
  }
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(back_ends_agree) {
  flipmark_token ids[1500];
  prose_ids(&(rng){1}, ids, COUNT_OF(ids));
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 1);
    plant(key, 1, FLIPMARK_NO_PAYLOAD, ids + 700, 400);
    double first = 0;
    FOR_EACH_BACKEND () {
      flipmark_detector *detector = new_detector(key, 0, false);
      double log10_p = detect(detector, ids, COUNT_OF(ids))->log10_p;
      first = backend_ ? first : log10_p;
      assert_near(log10_p, first, 1e-9 * -first);
      assert_true(log10_p < -6);
      flipmark_detector_free(detector);
    }
    flipmark_key_free(key);
  }
}

TEST(a_pasted_prompt_or_a_split_token_does_not_hide_the_mark) {
  flipmark_key *key = seeded_key(1, .scheme = "pf");
  flipmark_detector *detector = new_detector(key, 0, false);
  for (uint64_t seed = 0; seed < 20; seed++) {
    flipmark_token ids[401];
    random_ids(&(rng){seed}, TOY_VOCABULARY, ids, COUNT_OF(ids));
    plant(key, seed, FLIPMARK_NO_PAYLOAD, ids + 300, 100);
    assert_int_equal(detect(detector, ids, 400)->verdict, FLIPMARK_MARKED);
    memmove(ids + 351, ids + 350, 50 * sizeof *ids);
    ids[350] = ids[351] = 7;
    assert_int_equal(detect(detector, ids + 300, 101)->verdict, FLIPMARK_MARKED);
  }
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(a_wholly_marked_text_is_covered) {
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 2);
    flipmark_detector *detector = new_detector(key, 0, false);
    flipmark_token ids[1200];
    plant(key, 2, FLIPMARK_NO_PAYLOAD, ids, COUNT_OF(ids));
    const flipmark_result *result = detect(detector, ids, COUNT_OF(ids));
    assert_between(result->share, key->info.biases_logits || key->info.bits ? 0.85 : 1, 1);
    flipmark_detector_free(detector);
    flipmark_key_free(key);
  }
}

static void assert_passages_are_placed(size_t kind, size_t length, uint64_t trials) {
  flipmark_token *ids = must_allocate(length, sizeof *ids);
  flipmark_key *key = key_of_kind(kind, 0);
  flipmark_detector *detector = new_detector(key, 0, false);
  double near = 0;
  for (uint64_t trial = 0; trial < trials; trial++) {
    rng random = {trial};
    reseed_key(key, trial);
    random_ids(&random, TOY_VOCABULARY, ids, length);
    size_t start = rng_below(&random, length - PASSAGE);
    plant(key, trial, FLIPMARK_NO_PAYLOAD, ids + start, PASSAGE);
    const flipmark_result *result = detect(detector, ids, length);
    flipmark_span extent = extent_of(result);
    assert_span(&extent, start, start + PASSAGE, 50);
    near += result->span_count == 1 && fabs((double)extent.start - (double)start) <= 20 &&
            fabs((double)extent.end - (double)(start + PASSAGE)) <= 20;
  }
  assert_between(near, floor(0.96 * (double)trials), trials);
  flipmark_detector_free(detector);
  flipmark_key_free(key);
  free(ids);
}

TEST(a_passage_is_placed_within_twenty_tokens) {
  for (size_t kind = 0; kind < 2; kind++) {
    assert_passages_are_placed(kind, 5000, CASES(400));
    assert_passages_are_placed(kind, 1000000, CASES(10));
  }
}

TEST(every_scheme_finds_a_passage_late_in_a_long_text) {
  static flipmark_token ids[5000];
  random_ids(&(rng){3}, TOY_VOCABULARY, ids, COUNT_OF(ids));
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 3);
    flipmark_detector *detector = new_detector(key, 0, false);
    plant(key, 3, FLIPMARK_NO_PAYLOAD, ids + 4000, 400);
    const flipmark_result *result = detect(detector, ids, COUNT_OF(ids));
    flipmark_span extent = extent_of(result);
    assert_span(&extent, 4000, 4400, 80);
    flipmark_detector_free(detector);
    flipmark_key_free(key);
  }
}

TEST(several_passages_are_all_reported) {
  static flipmark_token ids[5000];
  const size_t starts[] = {0, 300, 2000, 3500, 4800};
  flipmark_key *key = seeded_key(0, .scheme = "pf");
  flipmark_detector *detector = new_detector(key, 0, false);
  for (uint64_t trial = 0; trial < 20; trial++) {
    reseed_key(key, trial);
    random_ids(&(rng){trial}, TOY_VOCABULARY, ids, COUNT_OF(ids));
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
      flipmark_sampler *sampler = new_sampler(key, seeded_options(i));
      toy_continue(sampler, &(rng){trial * 10 + i}, i == 2 ? 1 : 4, ids + starts[i], PASSAGE);
      flipmark_sampler_free(sampler);
    }
    const flipmark_result *result = detect(detector, ids, COUNT_OF(ids));
    const flipmark_span *next = result->spans, *end = next + result->span_count;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
      assert_true(next < end);
      flipmark_span extent = *next++;
      while (next < end && next->start < starts[i] + PASSAGE) extent.end = next++->end;
      assert_near(extent.start, (double)starts[i], 25);
      assert_near(extent.end, (double)(starts[i] + PASSAGE), 25);
    }
    assert_true(next == end && result->span_count <= COUNT_OF(starts) + 1);
  }
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(a_span_does_not_swallow_repeated_human_text) {
  static flipmark_token ids[5000];
  flipmark_key *key = seeded_key(0, .scheme = "pf");
  flipmark_detector *detector = new_detector(key, 0, false);
  for (uint64_t trial = 0; trial < 50; trial++) {
    reseed_key(key, trial);
    random_ids(&(rng){trial}, TOY_VOCABULARY, ids, 10);
    for (size_t i = 10; i < COUNT_OF(ids); i++) ids[i] = ids[i - 10];
    plant(key, trial, FLIPMARK_NO_PAYLOAD, ids + 3000, 80);
    const flipmark_result *result = detect(detector, ids, COUNT_OF(ids));
    assert_int_equal(result->span_count, 1);
    assert_span(result->spans, 3000, 3080, 20);
  }
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(a_ring_names_the_key_and_pays_for_each_once) {
  flipmark_key *keys[KEY_KINDS];
  flipmark_detector *ring = new_detector(NULL, 0, false);
  for (size_t kind = 0; kind < KEY_KINDS; kind++) keys[kind] = key_of_kind(kind, 10 + kind);
  for (size_t i = 0; i < 2 * KEY_KINDS; i++)
    assert_ok(flipmark_detector_add_key(ring, keys[i % KEY_KINDS], NULL));
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_token ids[400];
    plant(keys[kind], 4, FLIPMARK_NO_PAYLOAD, ids, COUNT_OF(ids));
    flipmark_detector *alone = new_detector(keys[kind], 0, false);
    const flipmark_result *result = detect(ring, ids, COUNT_OF(ids)),
                          *single = detect(alone, ids, COUNT_OF(ids));
    assert_ptr_equal(result->key, keys[kind]);
    assert_near(result->log10_p, single->log10_p + log10(KEY_KINDS), 1e-9);
    assert_int_equal(result->spans->end, single->spans->end);
    flipmark_detector_free(alone);
  }
  flipmark_detector_free(ring);
  for (size_t kind = 0; kind < KEY_KINDS; kind++) flipmark_key_free(keys[kind]);
}

TEST(a_payload_is_read_unless_two_fit) {
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 5);
    if (key->info.variants) {
      key->info.variants = key->info.seed_bits ? 4 : 1000;
      int32_t last = (int32_t)key->info.variants - 1;
      flipmark_detector *detector = new_detector(key, 0, false);
      flipmark_token ids[1000];
      plant(key, 5, last, ids, 500);
      plant(key, 6, 0, ids + 500, 500);
      assert_int_equal(detect(detector, ids, 500)->payload, last);
      assert_int_equal(detect(detector, ids + 500, 500)->payload, 0);
      const flipmark_result *both = detect(detector, ids, 1000);
      assert_true(both->verdict == FLIPMARK_MARKED && both->payload_unclear);
      assert_int_equal(both->payload, FLIPMARK_NO_PAYLOAD);
      random_ids(&(rng){1}, TOY_VOCABULARY, ids, 500);
      assert_int_equal(detect(detector, ids, 500)->payload, FLIPMARK_NO_PAYLOAD);
      flipmark_detector_free(detector);
    }
    flipmark_key_free(key);
  }
}

TEST(evidence_adds_up_to_the_score) {
  flipmark_key *key = seeded_key(1, .scheme = "pf");
  flipmark_detector *detector;
  assert_ok(flipmark_detector_new(
      &(flipmark_detector_options){.size = sizeof(flipmark_detector_options), .evidence = true},
      &detector));
  assert_ok(flipmark_detector_add_key(detector, key, NULL));
  flipmark_token ids[300];
  prose_ids(&(rng){2}, ids, COUNT_OF(ids));
  const flipmark_result *result = detect(detector, ids, COUNT_OF(ids));
  double sum = 0;
  for (size_t i = 0; i < COUNT_OF(ids); i++)
    sum += (double)result->evidence[i].scored + result->evidence[i].excess;
  assert_near(sum, result->score, 1e-4);
  assert_int_equal(result->span_count, 0);
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(bad_input_and_endless_work_are_refused) {
  static flipmark_token ids[70000];
  const flipmark_result *result;
  flipmark_key *key = seeded_key(1, .variants = 1 << 20);
  flipmark_detector *detector = new_detector(NULL, 0, false);
  assert_refused(ARGUMENT, flipmark_detect_ids(detector, ids, 5, &result), "no key");
  assert_ok(flipmark_detector_add_key(detector, key, NULL));
  assert_refused(ARGUMENT,
                 flipmark_detect_ids(detector, (const flipmark_token[]){1, -100}, 2, &result),
                 "-100 is not");
  assert_refused(ARGUMENT, flipmark_detect_ids(detector, ids, COUNT_OF(ids), &result),
                 "65536 tokens at once");
  assert_refused(ARGUMENT, flipmark_detect_ids(detector, ids, FLIPMARK_TEXT_LIMIT + 1, &result),
                 "split it");
  assert_refused(TOKENIZER, flipmark_detect_text(detector, "a", 1, &result), "only ids");
  flipmark_detector_free(detector);
  flipmark_detector_options options = {.size = sizeof options, .alpha = 1};
  assert_refused(ARGUMENT, flipmark_detector_new(&options, &detector), "alpha");
  flipmark_key_free(key);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(short_texts_are_too_short),
      cmocka_unit_test(repeats_score_once),
      cmocka_unit_test(back_ends_agree),
      cmocka_unit_test(a_pasted_prompt_or_a_split_token_does_not_hide_the_mark),
      cmocka_unit_test(a_wholly_marked_text_is_covered),
      cmocka_unit_test(a_passage_is_placed_within_twenty_tokens),
      cmocka_unit_test(every_scheme_finds_a_passage_late_in_a_long_text),
      cmocka_unit_test(several_passages_are_all_reported),
      cmocka_unit_test(a_span_does_not_swallow_repeated_human_text),
      cmocka_unit_test(a_ring_names_the_key_and_pays_for_each_once),
      cmocka_unit_test(a_payload_is_read_unless_two_fit),
      cmocka_unit_test(evidence_adds_up_to_the_score),
      cmocka_unit_test(bad_input_and_endless_work_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
