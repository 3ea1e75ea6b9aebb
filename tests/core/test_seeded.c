/* Seeded blocks: found by the key's holder, and by nobody else. */
#include "support.h"

enum { FIRST_SEEDED_KIND = 4 };

static size_t count_found(flipmark_key *key, double deviation, size_t length, size_t skipped,
                          size_t trials) {
  flipmark_detector *detector = new_detector(key, 0, false);
  flipmark_token *ids = must_allocate(length, sizeof *ids);
  size_t found = 0;
  for (uint64_t trial = 0; trial < trials; trial++) {
    reseed_key(key, trial);
    flipmark_sampler *sampler = new_sampler(key, seeded_options(trial));
    toy_continue(sampler, &(rng){trial}, deviation, ids, length);
    found += detect(detector, ids + skipped, length - skipped)->verdict == FLIPMARK_MARKED;
    flipmark_sampler_free(sampler);
  }
  free(ids);
  flipmark_detector_free(detector);
  return found;
}

/* Christ, Gunn and Zamir's theorem, for lambda = 8: 64 sqrt(L) bits in L digits. The toy model at
 * deviation 1 has over 9 bits in each token's 10 digits, and 520 tokens reach the bound. */
TEST(the_published_completeness_bound_holds) {
  flipmark_key *key = seeded_key(0, .scheme = "cgz", .seed_bits = 8);
  assert_int_equal(count_found(key, 1, 520, 0, CASES(256)), CASES(256));
  flipmark_key_free(key);
}

TEST(far_shorter_texts_are_found) {
  for (size_t kind = FIRST_SEEDED_KIND; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 0);
    assert_between(count_found(key, 4, key->info.bits ? 200 : 70, 0, 40), 20, 40);
    flipmark_key_free(key);
  }
}

TEST(an_excerpt_that_holds_a_whole_block_is_found) {
  for (size_t kind = FIRST_SEEDED_KIND; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 1);
    flipmark_detector *detector = new_detector(key, 0, false);
    flipmark_token ids[1500];
    toy_response(key, seeded_options(1), ids, COUNT_OF(ids));
    /* Any stretch of two blocks' length holds a whole one, with its seed. */
    size_t length = key->info.bits ? 600 : 200;
    for (size_t start = 1; start + length <= COUNT_OF(ids); start += 149)
      assert_int_equal(detect(detector, ids + start, length)->verdict, FLIPMARK_MARKED);
    flipmark_detector_free(detector);
    flipmark_key_free(key);
  }
}

TEST(the_race_survives_an_edit_inside_a_block) {
  flipmark_key *key = seeded_key(2, .undetectable = true);
  flipmark_detector *detector = new_detector(key, 0, false);
  flipmark_token ids[70];
  size_t found = 0;
  for (uint64_t trial = 0; trial < 20; trial++) {
    toy_response(key, seeded_options(trial), ids, COUNT_OF(ids));
    memmove(ids + 35, ids + 36, 34 * sizeof *ids);
    found += detect(detector, ids, 69)->verdict == FLIPMARK_MARKED;
  }
  assert_between(found, 12, 20);
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(a_block_that_has_been_forced_off_course_is_replaced) {
  for (size_t kind = FIRST_SEEDED_KIND; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 3);
    flipmark_sampler *sampler = new_sampler(key, seeded_options(3));
    flipmark_token ids[400];
    toy_continue(sampler, &(rng){3}, 4, ids, 35);
    for (flipmark_token i = 0; i < 1000; i++) assert_ok(flipmark_sampler_accept(sampler, i % 3));
    toy_continue(sampler, &(rng){4}, 4, ids, COUNT_OF(ids));
    assert_int_equal(receipt_of(sampler).verdict, FLIPMARK_MARKED);
    flipmark_sampler_free(sampler);
    flipmark_key_free(key);
  }
}

enum { OPENING = 32, ENDING = 6, ENDINGS = 1 << ENDING, RESPONSES = 4000 };

/* One prompt's responses: an opening in which a seed gathers, and an ending of coin tosses. An
 * observer files each by its ending and by the tokens before, which are all of a plain key's seed.
 */
static void observe(const flipmark_key *key, flipmark_rule rule, uint64_t first_seed,
                    double counts[16 * ENDINGS]) {
  static const float wide[16] = {0}, coin[2] = {0, -0.4F};
  for (uint64_t response = 0; response < RESPONSES; response++) {
    flipmark_sampler_options options = seeded_options(first_seed + response);
    options.rule = rule;
    flipmark_sampler *sampler = new_sampler(key, options);
    size_t cell = 0;
    for (size_t i = 0; i < OPENING + ENDING; i++) {
      flipmark_logits logits = i < OPENING - 4 ? dense(wide, 16) : dense(coin, 2);
      flipmark_token token;
      MUST(flipmark_sampler_sample(sampler, &logits, &token));
      cell = i < OPENING - 4 ? 0 : 2 * cell + (size_t)token;
    }
    if (key && response == 0) assert_true(receipt_of(sampler).marked >= ENDING);
    counts[cell]++;
    flipmark_sampler_free(sampler);
  }
}

TEST(an_observer_can_tell_plain_keys_but_not_seeded_ones) {
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 4);
    flipmark_rule rule =
        key->scheme->rule == FLIPMARK_RULE_PF ? FLIPMARK_RULE_PF : FLIPMARK_RULE_SOFTMAX;
    double marked[16 * ENDINGS] = {0}, unmarked[16 * ENDINGS] = {0};
    observe(key, rule, 0, marked);
    observe(NULL, rule, RESPONSES, unmarked);
    double ln_p = ln_p_of_sameness(marked, unmarked, COUNT_OF(marked));
    if (key->info.seed_bits) assert_between(ln_p, LN_P_OF_A_MISFIT, 0);
    if (!key->info.seed_bits && !key->info.biases_logits) assert_between(ln_p, -INFINITY, -100);
    flipmark_key_free(key);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_published_completeness_bound_holds),
      cmocka_unit_test(far_shorter_texts_are_found),
      cmocka_unit_test(an_excerpt_that_holds_a_whole_block_is_found),
      cmocka_unit_test(the_race_survives_an_edit_inside_a_block),
      cmocka_unit_test(a_block_that_has_been_forced_off_course_is_replaced),
      cmocka_unit_test(an_observer_can_tell_plain_keys_but_not_seeded_ones),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
