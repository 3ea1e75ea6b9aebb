/* A response's state: rollback, clones, seeds, receipts, and what is refused. */
#include "support.h"

enum { LENGTH = 120 };

static flipmark_token sample_at(flipmark_sampler *sampler, uint64_t row_seed) {
  flipmark_token token;
  toy_continue(sampler, &(rng){row_seed}, 4, &token, 1);
  return token;
}

static flipmark_token choose(flipmark_sampler *sampler, flipmark_logits logits) {
  flipmark_token token;
  MUST(flipmark_sampler_choose(sampler, &logits, &token));
  return token;
}

static void assert_same_response(const flipmark_sampler *a, const flipmark_sampler *b) {
  size_t count, other_count;
  const flipmark_token *tokens = flipmark_sampler_tokens(a, &count),
                       *others = flipmark_sampler_tokens(b, &other_count);
  assert_int_equal(count, other_count);
  assert_memory_equal(tokens, others, count * sizeof *tokens);
  assert_int_equal(receipt_of(a).marked, receipt_of(b).marked);
}

/* Rows that come round again make repeated contexts, and the length makes the index grow. */
TEST(rolled_back_tokens_leave_no_trace) {
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 1);
    flipmark_sampler *plain = new_sampler(key, seeded_options(2)),
                     *drafting = new_sampler(key, seeded_options(2));
    for (uint64_t step = 0; step < 600; step += 2) {
      for (uint64_t i = 0; i < 5; i++) sample_at(drafting, (step + i) % (step < 300 ? 300 : 7));
      assert_ok(flipmark_sampler_rollback(drafting, 3));
      for (uint64_t i = 0; i < 2; i++) sample_at(plain, (step + i) % (step < 300 ? 300 : 7));
    }
    assert_same_response(plain, drafting);
    assert_refused(ARGUMENT, flipmark_sampler_rollback(plain, 601), "only 600");
    flipmark_sampler_free(plain);
    flipmark_sampler_free(drafting);
    flipmark_key_free(key);
  }
}

TEST(forks_and_resets_match_a_solo_run) {
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 1);
    flipmark_sampler *solo = new_sampler(key, seeded_options(3)),
                     *forked = new_sampler(key, seeded_options(3));
    for (uint64_t step = 0; step < 50; step++) sample_at(forked, 1000 + step);
    assert_ok(flipmark_sampler_reset(forked));
    for (uint64_t step = 0; step < LENGTH; step++) {
      flipmark_sampler *clone;
      assert_ok(flipmark_sampler_clone(forked, &clone));
      sample_at(forked, 999);
      flipmark_sampler_free(forked);
      sample_at(forked = clone, step);
      sample_at(solo, step);
    }
    assert_same_response(solo, forked);
    flipmark_sampler_free(solo);
    flipmark_sampler_free(forked);
    flipmark_key_free(key);
  }
}

TEST(eight_seeds_give_eight_answers_all_detected) {
  flipmark_key *key = seeded_key(1, .scheme = "pf");
  flipmark_detector *detector = new_detector(key, 0, false);
  flipmark_token answers[9][LENGTH];
  for (size_t i = 0; i < 9; i++) {
    flipmark_sampler *sampler = new_sampler(key, seeded_options(i % 8));
    toy_continue(sampler, &(rng){0}, 4, answers[i], LENGTH);
    assert_int_equal(detect(detector, answers[i], LENGTH)->verdict, FLIPMARK_MARKED);
    for (size_t j = 0; j < i; j++)
      assert_int_equal(memcmp(answers[i], answers[j], sizeof *answers) == 0, i == j + 8);
    flipmark_sampler_free(sampler);
  }
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(without_a_seed_each_response_has_its_own_noise) {
  static const float flat[1 << 16];
  flipmark_sampler *sampler, *clone;
  assert_ok(flipmark_sampler_new(NULL, NULL, &sampler));
  int repeats = 0;
  for (int trial = 0; trial < 20; trial++) {
    flipmark_token first = choose(sampler, dense(flat, COUNT_OF(flat)));
    assert_ok(flipmark_sampler_clone(sampler, &clone));
    assert_int_equal(choose(clone, dense(flat, COUNT_OF(flat))), first);
    assert_ok(flipmark_sampler_reseed(clone, NULL));
    assert_ok(flipmark_sampler_reset(sampler));
    repeats += choose(clone, dense(flat, COUNT_OF(flat))) == first;
    repeats += choose(sampler, dense(flat, COUNT_OF(flat))) == first;
    flipmark_sampler_free(clone);
  }
  assert_between(repeats, 0, 2);
  flipmark_sampler_free(sampler);
}

TEST(the_receipt_is_what_a_detector_says_of_the_visible_text) {
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 1);
    flipmark_sampler *sampler = new_sampler(key, seeded_options(4));
    flipmark_detector *detector = new_detector(key, 0, false);
    flipmark_token ids[700];
    toy_continue(sampler, &(rng){1}, 4, ids, 100);
    flipmark_sampler_start_visible(sampler);
    assert_int_equal(receipt_of(sampler).verdict, FLIPMARK_TOO_SHORT);
    toy_continue(sampler, &(rng){2}, 4, ids, COUNT_OF(ids));
    flipmark_receipt receipt = receipt_of(sampler);
    const flipmark_result *result = detect(detector, ids, COUNT_OF(ids));
    assert_int_equal(receipt.tokens, COUNT_OF(ids));
    assert_between(receipt.marked, receipt.tokens - 50, receipt.tokens);
    assert_int_equal(receipt.verdict, FLIPMARK_MARKED);
    assert_int_equal(receipt.scored, result->scored);
    assert_near(receipt.log10_p, result->log10_p, 1e-9);
    assert_ok(flipmark_sampler_rollback(sampler, COUNT_OF(ids) + 1));
    assert_int_equal(receipt_of(sampler).tokens, 99);
    flipmark_detector_free(detector);
    flipmark_sampler_free(sampler);
    flipmark_key_free(key);
  }
}

typedef enum { MASKED, CUT_BY_TOP_P, OVERRULED, FORCINGS } forcing;

TEST(forced_text_is_unchanged_and_its_receipt_says_unmarked) {
  for (size_t trial = 0; trial < KEY_KINDS * FORCINGS; trial++) {
    flipmark_key *key = key_of_kind(trial % KEY_KINDS, 1);
    forcing how = (forcing)(trial / KEY_KINDS);
    flipmark_sampler_options options = seeded_options(5);
    options.warm_up_bits = 0;
    options.top_p = how == CUT_BY_TOP_P ? 0.9 : 1;
    flipmark_sampler *sampler = new_sampler(key, options);
    for (flipmark_token wanted = 0; wanted < LENGTH; wanted++) {
      float row[LENGTH];
      for (flipmark_token i = 0; i < LENGTH; i++)
        row[i] = i == wanted ? 0 : how == MASKED ? -INFINITY : -20;
      assert_int_equal(choose(sampler, dense(row, LENGTH)), wanted);
      assert_ok(flipmark_sampler_accept(sampler, how == OVERRULED ? wanted + 1 : wanted));
    }
    assert_int_equal(receipt_of(sampler).verdict, FLIPMARK_NO_EVIDENCE);
    if (how != CUT_BY_TOP_P || !key->info.biases_logits)
      assert_int_equal(receipt_of(sampler).marked, 0);
    flipmark_sampler_free(sampler);
    flipmark_key_free(key);
  }
}

TEST(every_type_layout_and_padding_gives_one_token) {
  enum { WIDTH = 50265, PADDED = 50272 };
  static float singles[PADDED], reversed[PADDED];
  static uint16_t halves[PADDED], brains[PADDED];
  static flipmark_token ids[PADDED];
  rng random = {6};
  for (size_t i = 0; i < PADDED; i++) {
    unsigned eighths =
        (unsigned)rng_below(&random, 64); /* From 8 to 16, where each type has them. */
    reversed[PADDED - 1 - i] = singles[i] = i < WIDTH ? 8 + (float)eighths / 8 : -INFINITY;
    halves[i] = (uint16_t)(i < WIDTH ? 0x4800 + (eighths << 4) : 0xFC00);
    brains[i] = (uint16_t)(i < WIDTH ? 0x4100 + (eighths << 1) : 0xFF80);
    ids[PADDED - 1 - i] = (flipmark_token)i;
  }
  const size_t size = sizeof(flipmark_logits);
  const flipmark_logits same[] = {dense(singles, PADDED),
                                  {size, halves, WIDTH, FLIPMARK_F16, 0, NULL, 0},
                                  {size, brains, PADDED, FLIPMARK_BF16, 0, NULL, 0},
                                  {size, reversed, PADDED, FLIPMARK_F32, 0, ids, 0}};
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 1);
    if (key->info.bits) key->info.bits = 16;
    FOR_EACH_BACKEND () {
      flipmark_sampler_options options = seeded_options(7);
      options.top_k = backend_ % 2 ? 5000 : 0;
      flipmark_sampler *sampler = new_sampler(key, options);
      for (int step = 0; step < 12; step++) {
        flipmark_token token = choose(sampler, dense(singles, WIDTH));
        for (size_t i = 0; i < COUNT_OF(same); i++)
          assert_int_equal(choose(sampler, same[i]), token);
        assert_ok(flipmark_sampler_accept(sampler, token));
      }
      assert_true(receipt_of(sampler).marked >= 4);
      flipmark_sampler_free(sampler);
    }
    flipmark_key_free(key);
  }
}

TEST(a_masked_token_is_never_drawn) {
  flipmark_sampler *sampler = new_sampler(NULL, seeded_options(0));
  for (uint64_t seed = 0; seed < CASES(100000); seed++) {
    assert_ok(flipmark_sampler_reseed(sampler, &seed));
    assert_int_equal(choose(sampler, dense((const float[]){-INFINITY, 0, -INFINITY}, 3)), 1);
  }
  flipmark_sampler_free(sampler);
}

/* The list ends with its last logit, and its probabilities are junk, as llama.cpp may leave them.
 */
TEST(one_odd_candidate_is_seen_wherever_it_lies) {
  enum { WIDTH = 768 };
  struct {
    flipmark_token id;
    float logit, chance;
  } *list = must_allocate(1, WIDTH * sizeof *list - sizeof(float));
  flipmark_logits logits = {sizeof logits, &list->logit, WIDTH,       FLIPMARK_F32,
                            sizeof *list,  &list->id,    sizeof *list};
  for (flipmark_token i = 0; i < WIDTH; i++) {
    list[i].id = i;
    if (i) list[i - 1].chance = i % 2 ? NAN : INFINITY;
  }
  FOR_EACH_BACKEND () {
    flipmark_sampler *sampler = new_sampler(NULL, seeded_options(1));
    for (flipmark_token i = 0, token; i < WIDTH; i++) {
      list[i].logit = i % 2 ? NAN : -NAN;
      assert_refused(ARGUMENT, flipmark_sampler_choose(sampler, &logits, &token), "NaN");
      list[i].logit = 99;
      list[i].id = -1;
      assert_refused(ARGUMENT, flipmark_sampler_choose(sampler, &logits, &token), "id is not");
      list[i].id = 5000;
      assert_int_equal(choose(sampler, logits), 5000);
      list[i].id = i;
      assert_int_equal(choose(sampler, logits), i);
      list[i].logit = 0;
    }
    flipmark_sampler_free(sampler);
  }
  free(list);
}

TEST(a_bad_row_fails_alone_and_changes_nothing) {
  enum { WIDTH = 600 };
  static const char *const causes[] = {"row 1: the logits hold NaN", "+inf", "every logit is -inf"};
  FOR_EACH_BACKEND () {
    flipmark_sampler *samplers[3];
    for (size_t i = 0; i < 3; i++) samplers[i] = new_sampler(NULL, seeded_options(i));
    for (size_t trial = 0; trial < 3 * WIDTH; trial++) {
      float rows[3][WIDTH] = {{0}};
      for (size_t i = 0; trial % 3 == 2 && i < WIDTH; i++) rows[1][i] = -INFINITY;
      rows[1][trial / 3] = (const float[]){trial % 2 ? NAN : -NAN, INFINITY, -INFINITY}[trial % 3];
      flipmark_logits first = dense(rows[0], WIDTH);
      flipmark_token tokens[3];
      assert_refused(ARGUMENT,
                     flipmark_sampler_choose_batch(samplers, 3, &first, sizeof *rows, tokens),
                     causes[trial % 3]);
      assert_int_equal(tokens[0], choose(samplers[0], first));
      assert_int_equal(tokens[1], -1);
      assert_int_equal(tokens[2], choose(samplers[2], first));
      flipmark_logits bad = dense(rows[1], WIDTH);
      assert_refused(ARGUMENT, flipmark_sampler_sample(samplers[1], &bad, tokens), "");
    }
    assert_int_equal(receipt_of(samplers[1]).tokens, 0);
    for (size_t i = 0; i < 3; i++) flipmark_sampler_free(samplers[i]);
  }
}

TEST(bad_ids_and_layouts_are_refused) {
  flipmark_key *key = seeded_key(1, .scheme = "cgz", .vocabulary = 2);
  flipmark_sampler *sampler = new_sampler(key, seeded_options(0));
  flipmark_token token;
  assert_refused(ARGUMENT, flipmark_sampler_accept(sampler, -1), "-1 is not a token id");
  assert_refused(ARGUMENT, flipmark_sampler_accept(sampler, FLIPMARK_TOKEN_LIMIT),
                 "not a token id");
  flipmark_logits logits = dense((const float[]){0, 0, 0}, 3);
  assert_refused(ARGUMENT, flipmark_sampler_choose(sampler, &logits, &token),
                 "do not fit this key's 1 bits");
  logits.ids = (const flipmark_token[]){0, -1, 1};
  assert_refused(ARGUMENT, flipmark_sampler_choose(sampler, &logits, &token), "candidate's id");
  logits.count = 0;
  assert_refused(ARGUMENT, flipmark_sampler_choose(sampler, &logits, &token), "not 0");
  logits.size = 0;
  assert_refused(ARGUMENT, flipmark_sampler_choose(sampler, &logits, &token),
                 "sizeof(flipmark_logits)");
  assert_refused(ARGUMENT, flipmark_sampler_choose(sampler, NULL, &token), "NULL");
  assert_int_equal(choose(sampler, dense((const float[]){-INFINITY, 0, -INFINITY}, 3)), 1);
  flipmark_sampler_free(sampler);
  flipmark_key_free(key);
}

#define assert_setting_refused(key, setting, kind, words)                                          \
  do {                                                                                             \
    flipmark_sampler_options options = FLIPMARK_SAMPLER_DEFAULTS;                                  \
    flipmark_sampler *sampler;                                                                     \
    options.setting; /* NOLINT(bugprone-macro-parentheses) */                                      \
    assert_refused(kind, flipmark_sampler_new(key, &options, &sampler), words);                    \
    assert_null(sampler);                                                                          \
  } while (0)

TEST(settings_that_leave_no_mark_are_refused) {
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 1);
    if (!key->info.biases_logits) {
      assert_setting_refused(key, temperature = 0, UNMARKABLE, "green-red");
      assert_setting_refused(key, top_k = 1, UNMARKABLE, "green-red");
      assert_setting_refused(key, top_p = 0, UNMARKABLE, "green-red");
      assert_setting_refused(key, min_p = 1, UNMARKABLE, "green-red");
    }
    assert_setting_refused(key, payload = 1, ARGUMENT, "needs a key with variants");
    flipmark_key_free(key);
  }
  flipmark_key *key = seeded_key(1, .variants = 16);
  assert_setting_refused(key, top_k = 5, ARGUMENT, "give one from 0 to 15");
  assert_setting_refused(key, payload = 16, ARGUMENT, "carries 0 to 15");
  flipmark_key_free(key);
  key = seeded_key(1, .scheme = "pf");
  assert_setting_refused(key, rule = FLIPMARK_RULE_SOFTMAX, ARGUMENT, "another rule");
  flipmark_key_free(key);
}

TEST(settings_out_of_range_are_refused) {
  assert_setting_refused(NULL, temperature = -1, ARGUMENT, "temperature");
  assert_setting_refused(NULL, temperature = NAN, ARGUMENT, "temperature");
  assert_setting_refused(NULL, top_p = -0.1, ARGUMENT, "top-p");
  assert_setting_refused(NULL, min_p = 2, ARGUMENT, "min-p");
  assert_setting_refused(NULL, warm_up_bits = INFINITY, ARGUMENT, "warm-up");
  setenv("FLIPMARK_BACKEND", "abacus", 1);
  assert_setting_refused(NULL, top_k = 5, ARGUMENT, "FLIPMARK_BACKEND is 'abacus'");
  unsetenv("FLIPMARK_BACKEND");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rolled_back_tokens_leave_no_trace),
      cmocka_unit_test(forks_and_resets_match_a_solo_run),
      cmocka_unit_test(eight_seeds_give_eight_answers_all_detected),
      cmocka_unit_test(without_a_seed_each_response_has_its_own_noise),
      cmocka_unit_test(the_receipt_is_what_a_detector_says_of_the_visible_text),
      cmocka_unit_test(forced_text_is_unchanged_and_its_receipt_says_unmarked),
      cmocka_unit_test(every_type_layout_and_padding_gives_one_token),
      cmocka_unit_test(a_masked_token_is_never_drawn),
      cmocka_unit_test(one_odd_candidate_is_seen_wherever_it_lies),
      cmocka_unit_test(a_bad_row_fails_alone_and_changes_nothing),
      cmocka_unit_test(bad_ids_and_layouts_are_refused),
      cmocka_unit_test(settings_that_leave_no_mark_are_refused),
      cmocka_unit_test(settings_out_of_range_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
