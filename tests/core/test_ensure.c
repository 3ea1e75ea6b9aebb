/* Making sure of the mark. */
#include "support.h"
#include "toy_vocabulary.h"

static const char *const OTHERS[] = {"<|end|>",     " 7",           "\n",      "```",     "`", "[",
                                     "<tool_call>", "</tool_call>", "<think>", "</think>"};
enum {
  WORDS = TOY_VOCABULARY,
  END = WORDS,
  DIGIT,
  LINE,
  FENCE,
  TICK,
  BRACKET,
  CALL,
  CALL_OVER,
  THINK,
  THOUGHT_OVER,
  WIDTH
};
/* This gives about as much choice as a chat model has. */
static const double DEVIATION = 6;

static flipmark_vocabulary *vocabulary;

static flipmark_sampler_options ensured(uint32_t tokens, double temperature, uint64_t seed) {
  flipmark_sampler_options options = seeded_options(seed);
  options.vocabulary = vocabulary;
  options.ensure = tokens;
  options.temperature = temperature;
  return options;
}

static flipmark_key *key_of(uint64_t seed) {
  return seeded_key(seed, .scheme = seed % 2 ? "gumbel" : "pf", .words = seed / 2 % 2);
}

static const flipmark_result *detect_stretch(flipmark_detector *detector, const flipmark_key *key,
                                             const flipmark_sampler *sampler, size_t start,
                                             size_t end) {
  size_t count;
  const flipmark_result *result;
  if (!key->info.words)
    return detect(detector, flipmark_sampler_tokens(sampler, &count) + start, end - start);
  MUST(flipmark_detect_text(detector, flipmark_sampler_text(sampler, &count) + 4 * start,
                            4 * (end - start), &result));
  return result;
}

TEST(every_answer_is_found_by_its_deadline_and_so_is_any_later_stretch) {
  enum { DEADLINE = 120, LENGTH = 6 * DEADLINE };
  for (uint64_t seed = 0; seed < 48; seed++) {
    uint32_t variants = seed % 3 ? 1 : 50;
    flipmark_key *key = seeded_key(seed, .scheme = seed % 2 ? "gumbel" : "pf",
                                   .words = seed / 2 % 2, .variants = variants);
    flipmark_sampler_options options =
        ensured(DEADLINE, (double[]){0, 0.3, 0.7, 1}[seed / 4 % 4], seed);
    options.top_k = options.temperature == 1;
    options.payload = variants > 1 ? 7 : FLIPMARK_NO_PAYLOAD;
    flipmark_sampler *sampler = new_sampler(key, options);
    flipmark_token ids[LENGTH];
    toy_continue(sampler, &(rng){seed}, DEVIATION, ids, LENGTH);
    flipmark_detector *detector = new_detector(key, 0, false);
    for (size_t end = DEADLINE; end <= LENGTH; end += 13) {
      size_t start = end - MIN(end, 2 * DEADLINE);
      assert_int_equal(detect_stretch(detector, key, sampler, start, end)->verdict,
                       FLIPMARK_MARKED);
    }
    flipmark_detector_free(detector);
    flipmark_sampler_free(sampler);
    flipmark_key_free(key);
  }
}

TEST(an_answer_that_is_on_course_is_drawn_as_without_it) {
  enum { LENGTH = 400 };
  for (uint64_t seed = 0; seed < 8; seed++) {
    flipmark_key *key = key_of(seed);
    flipmark_sampler *with = new_sampler(key, ensured(200, 1, seed)),
                     *without = new_sampler(key, ensured(0, 1, seed));
    flipmark_token ids[2][LENGTH];
    toy_continue(with, &(rng){seed}, 4, ids[0], LENGTH);
    toy_continue(without, &(rng){seed}, 4, ids[1], LENGTH);
    assert_memory_equal(ids[0], ids[1], sizeof ids[0]);
    assert_int_equal(receipt_of(with).moved, 0);
    flipmark_sampler_free(with);
    flipmark_sampler_free(without);
    flipmark_key_free(key);
  }
}

static flipmark_token best_of(const float *values) {
  flipmark_token best = 0;
  for (flipmark_token i = 1; i < WORDS; i++) best = values[i] > values[best] ? i : best;
  return best;
}

/* The second sampler has another seed, drafts that it drops, and an engine that is greedy itself.
 */
TEST(greedy_answers_repeat_stay_within_the_depth_and_tell_their_cost) {
  for (uint64_t seed = 0; seed < 4; seed++) {
    flipmark_key *key = key_of(seed);
    flipmark_sampler_options options = ensured(60, 0, 1), others = ensured(60, 1, 2);
    options.ensure_depth = others.ensure_depth = 1.5;
    flipmark_sampler *sampler = new_sampler(key, options), *twin = new_sampler(key, others);
    size_t moved = 0;
    double nats = 0;
    rng random = {seed};
    for (size_t step = 0; step < 150; step++) {
      float values[WORDS];
      toy_logits(&random, DEVIATION, values);
      for (size_t i = step % 3; i < WORDS; i += 3) values[i] = -INFINITY;
      flipmark_token best = best_of(values), token, same, drafts[3];
      flipmark_logits logits = dense(values, WORDS), only_best = dense(values + best, 1);
      only_best.ids = &best;
      assert_ok(flipmark_sampler_sample(sampler, &logits, &token));
      assert_between(values[best] - values[token], 0, 1.5);
      moved += token != best;
      nats += values[best] - values[token];
      toy_continue(twin, &(rng){step}, DEVIATION, drafts, 3);
      assert_ok(flipmark_sampler_rollback(twin, 3));
      assert_ok(flipmark_sampler_show_uncut(twin, &logits, 0));
      assert_ok(flipmark_sampler_sample(twin, &only_best, &same));
      assert_int_equal(token, same);
    }
    assert_between(moved, 10, 150);
    assert_int_equal(receipt_of(sampler).moved, moved);
    assert_near(receipt_of(sampler).nats_given_up, nats, 1e-4);
    flipmark_sampler_free(sampler);
    flipmark_sampler_free(twin);
    flipmark_key_free(key);
  }
}

/* Forces the ids, then counts what is moved in 60 greedy draws where `favourite` leads by a hair.
 */
static size_t moved_after(flipmark_sampler *sampler, const flipmark_token *ids, size_t count,
                          flipmark_token favourite) {
  for (size_t i = 0; i < count; i++) assert_ok(flipmark_sampler_accept(sampler, ids[i]));
  size_t before = receipt_of(sampler).moved;
  rng random = {1};
  for (size_t step = 0; step < 60; step++) {
    float values[WIDTH];
    toy_logits(&random, DEVIATION, values);
    float top = values[best_of(values)];
    for (flipmark_token i = WORDS; i < WIDTH; i++)
      values[i] = i == favourite ? top + 0.01F : i <= DIGIT ? top - 0.01F : -INFINITY;
    flipmark_logits logits = dense(values, WIDTH);
    flipmark_token token;
    assert_ok(flipmark_sampler_sample(sampler, &logits, &token));
    assert_true(token < WORDS || token == favourite);
  }
  return receipt_of(sampler).moved - before;
}

#define MOVED_AFTER(...)                                                                           \
  moved_after(sampler, (flipmark_token[]){__VA_ARGS__},                                            \
              sizeof((flipmark_token[]){__VA_ARGS__}) / sizeof(flipmark_token), -1)

TEST(it_keeps_its_hands_off_what_has_one_right_form) {
  flipmark_key *key = key_of(0);
  flipmark_sampler *sampler = new_sampler(key, ensured(60, 0, 1));
  const flipmark_token pairs[][2] = {
      {THINK, THOUGHT_OVER}, {CALL, CALL_OVER}, {FENCE, FENCE}, {TICK, LINE}};
  for (size_t i = 0; i < COUNT_OF(pairs); i++) {
    assert_ok(flipmark_sampler_reset(sampler));
    assert_int_equal(MOVED_AFTER(LINE, pairs[i][0]), 0);
    assert_int_not_equal(receipt_of(sampler).verdict, FLIPMARK_MARKED);
    assert_between(MOVED_AFTER(LINE, pairs[i][1], LINE), 5, 60);
  }
  assert_ok(flipmark_sampler_reset(sampler));
  assert_int_equal(MOVED_AFTER(LINE, BRACKET, DIGIT), 0);
  assert_ok(flipmark_sampler_reset(sampler));
  assert_between(MOVED_AFTER(BRACKET, 1), 5, 60);
  for (flipmark_token favourite = END; favourite <= DIGIT; favourite++) {
    assert_ok(flipmark_sampler_reset(sampler));
    assert_int_equal(moved_after(sampler, NULL, 0, favourite), 0);
  }

  assert_ok(flipmark_sampler_reset(sampler));
  flipmark_sampler_constrain(sampler, true);
  assert_int_equal(MOVED_AFTER(1), 0);
  size_t count;
  flipmark_token passage[61];
  memcpy(passage, flipmark_sampler_tokens(sampler, &count), sizeof passage);
  flipmark_sampler_constrain(sampler, false);
  assert_ok(flipmark_sampler_reset(sampler));
  assert_ok(flipmark_sampler_read_prompt(sampler, passage, count));
  assert_int_equal(MOVED_AFTER(1), 0);
  flipmark_sampler_free(sampler);
  flipmark_key_free(key);
}

TEST(a_greedy_loop_is_left_at_once_but_a_run_of_blank_lines_is_not) {
  flipmark_key *key = key_of(2);
  const flipmark_token looped[] = {1, LINE};
  for (size_t i = 0; i < COUNT_OF(looped); i++) {
    flipmark_sampler *sampler = new_sampler(key, ensured(1000, 0, 1));
    flipmark_token ids[] = {looped[i], 2}, token = looped[i];
    flipmark_logits logits = dense((float[]){0, -3}, 2);
    logits.ids = ids;
    size_t count = 0;
    for (; count < 30 && token == looped[i]; count++)
      assert_ok(flipmark_sampler_sample(sampler, &logits, &token));
    assert_int_equal(count, i ? 30 : 6);
    flipmark_sampler_free(sampler);
  }
  flipmark_key_free(key);
}

TEST(a_crowd_of_near_equals_is_a_choice_even_behind_a_leader) {
  flipmark_key *key = key_of(0);
  for (int lead = 0; lead < 2; lead++) {
    flipmark_sampler *sampler = new_sampler(key, ensured(80, 0, 1));
    rng random = {1};
    for (size_t step = 0; step < 80; step++) {
      float values[WORDS];
      for (size_t i = 0; i < WORDS; i++) values[i] = 0.1F * (float)rng_uniform(&random);
      values[rng_below(&random, WORDS)] += (float)lead;
      flipmark_logits logits = dense(values, WORDS);
      assert_ok(flipmark_sampler_sample(sampler, &logits, &(flipmark_token){0}));
    }
    assert_int_equal(receipt_of(sampler).verdict, FLIPMARK_MARKED);
    flipmark_sampler_free(sampler);
  }
  flipmark_key_free(key);
}

TEST(other_keys_refuse_it_and_name_the_way_out) {
  flipmark_sampler *sampler;
  flipmark_sampler_options options = ensured(200, 0, 1);
  assert_refused(ARGUMENT, flipmark_sampler_new(NULL, &options, &sampler), "flipmark keygen");
  for (size_t kind = 2; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 1);
    assert_refused(ARGUMENT, flipmark_sampler_new(key, &options, &sampler), "flipmark keygen");
    flipmark_key_free(key);
  }
  flipmark_key *key = key_of(0);
  options.ensure = 3;
  assert_refused(ARGUMENT, flipmark_sampler_new(key, &options, &sampler), "200 is usual");
  options.ensure = 0;
  assert_refused(UNMARKABLE, flipmark_sampler_new(key, &options, &sampler), "'ensure'");
  options = ensured(200, 0, 1);
  options.vocabulary = NULL;
  assert_refused(ARGUMENT, flipmark_sampler_new(key, &options, &sampler), "vocabulary");
  flipmark_key_free(key);
}

int main(void) {
  vocabulary = toy_vocabulary(WORDS, OTHERS, COUNT_OF(OTHERS));
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_answer_is_found_by_its_deadline_and_so_is_any_later_stretch),
      cmocka_unit_test(an_answer_that_is_on_course_is_drawn_as_without_it),
      cmocka_unit_test(greedy_answers_repeat_stay_within_the_depth_and_tell_their_cost),
      cmocka_unit_test(it_keeps_its_hands_off_what_has_one_right_form),
      cmocka_unit_test(a_greedy_loop_is_left_at_once_but_a_run_of_blank_lines_is_not),
      cmocka_unit_test(a_crowd_of_near_equals_is_a_choice_even_behind_a_leader),
      cmocka_unit_test(other_keys_refuse_it_and_name_the_way_out),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  flipmark_vocabulary_free(vocabulary);
  return failures;
}
