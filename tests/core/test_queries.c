/* What a caller may ask of a detector beside a verdict. */
#include "support.h"
#include "toy_text.h"

static const flipmark_result *ask(flipmark_detector *detector, flipmark_query query) {
  const flipmark_result *result;
  query.size = sizeof query;
  MUST(flipmark_detect(detector, &query, &result));
  return result;
}

static void assert_explains(const flipmark_result *result, const char *words) {
  char text[FLIPMARK_EXPLANATION_SIZE];
  flipmark_result_explain(result, text);
  if (!strstr(text, words)) fail_msg("'%s' lacks '%s'", text, words);
}

TEST(a_ring_names_every_key_that_it_finds) {
  flipmark_key *keys[] = {seeded_key(1, .undetectable = true), seeded_key(2, .scheme = "gumbel"),
                          seeded_key(3, .variants = 9)};
  flipmark_detector *ring = new_detector(NULL, 0, false);
  for (size_t i = 0; i < COUNT_OF(keys); i++)
    assert_ok(flipmark_detector_add_key(ring, keys[i], NULL));
  flipmark_token ids[1000];
  random_ids(&(rng){1}, TOY_VOCABULARY, ids, COUNT_OF(ids));
  assert_int_equal(detect(ring, ids, COUNT_OF(ids))->found_count, 0);

  flipmark_sampler_options with_payload = seeded_options(2);
  with_payload.payload = 7;
  toy_response(keys[0], seeded_options(1), ids, 200);
  toy_response(keys[2], with_payload, ids + 500, 500);
  const flipmark_result *result = detect(ring, ids, COUNT_OF(ids));
  assert_int_equal(result->found_count, 2);
  assert_ptr_equal(result->found[0], result);
  assert_true(result->key == keys[2] && result->payload == 7);
  assert_true(result->found[1]->key == keys[0] && result->found[1]->payload == -1);
  assert_explains(result, "About 50% of the text is marked");
  assert_explains(result, "It carries the payload 7. Another key");
  for (size_t i = 0; i < 2; i++) {
    const flipmark_result *found = result->found[i];
    flipmark_detector *alone = new_detector(found->key, 0, false);
    assert_near(found->log10_p, detect(alone, ids, COUNT_OF(ids))->log10_p + log10(3), 1e-9);
    assert_int_equal(found->span_count, 1);
    assert_near(found->spans->start, i ? 0 : 500, 20);
    assert_near(found->spans->end, i ? 200 : 1000, 20);
    assert_near(found->share, (double)(found->spans->end - found->spans->start) / 1000, 1e-6);
    flipmark_detector_free(alone);
  }
  flipmark_detector_free(ring);
  for (size_t i = 0; i < COUNT_OF(keys); i++) flipmark_key_free(keys[i]);
}

TEST(one_of_many_texts_pays_for_all) {
  flipmark_key *key = seeded_key(1, .scheme = "pf");
  flipmark_detector *detector = new_detector(key, 0, false);
  flipmark_token ids[100];
  toy_response(key, seeded_options(1), ids, COUNT_OF(ids));
  double alone = ask(detector, (flipmark_query){.ids = ids, .count = 100, .one_of = 1})->log10_p;
  const flipmark_result *result =
      ask(detector, (flipmark_query){.ids = ids, .count = 100, .one_of = 1000});
  assert_near(result->log10_p, alone + 3, 1e-9);
  assert_near(result->spans->log10_p, alone + 3, 1e-9);
  assert_explains(result, "All of the text is marked.");
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(markup_is_tested_and_paid_for) {
  enum { BEFORE = 300, COUNT = 500, EVERY = 12 };
  flipmark_key *key = seeded_key(1, .scheme = "pf");
  flipmark_token ids[COUNT];
  random_ids(&(rng){1}, TOY_VOCABULARY, ids, BEFORE);
  flipmark_markup markup[COUNT / EVERY];
  size_t markup_count = 0;
  flipmark_sampler *sampler = new_sampler(key, seeded_options(1));
  for (size_t i = BEFORE; i < COUNT; i++) {
    if (i % EVERY == 0) {
      assert_ok(flipmark_sampler_accept(sampler, TOY_VOCABULARY + '*'));
      markup[markup_count++] = (flipmark_markup){(uint32_t)i * TOY_WORD, "*"};
    }
    toy_continue(sampler, &(rng){i}, 4, ids + i, 1);
  }
  flipmark_sampler_free(sampler);
  char text[COUNT * TOY_WORD];
  flipmark_query query = {.size = sizeof query, .text = text, .markup = markup};
  query.length = spell_toy_ids(ids, COUNT, text);
  flipmark_detector *detector = new_detector(NULL, 0, false);
  assert_ok(flipmark_detector_add_key(detector, key, &toy_tokenizer));
  double plain = ask(detector, query)->log10_p;

  query.markup_count = markup_count;
  const flipmark_result *result = ask(detector, query);
  assert_true(result->cleaned && result->log10_p < 1.3 * plain);
  assert_near(result->spans->start_byte, BEFORE * TOY_WORD, 20 * TOY_WORD);
  assert_int_equal(result->spans->end_byte, query.length);

  for (size_t i = 0; i < markup_count; i++) markup[i].offset += EVERY / 2 * TOY_WORD;
  assert_near(ask(detector, query)->log10_p, plain + log10(2), 1e-9);
  markup[1].offset = 0;
  assert_refused(ARGUMENT, flipmark_detect(detector, &query, &result), "in order");
  markup[0] = (flipmark_markup){0, "\xC3"};
  assert_refused(ARGUMENT, flipmark_detect(detector, &query, &result), "not UTF-8");
  query.ids = ids;
  assert_refused(ARGUMENT, flipmark_detect(detector, &query, &result), "a text or ids");
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

typedef struct {
  size_t calls, stop_at;
  double done;
} watcher;

static bool watch(void *self, double done) {
  watcher *seen = self;
  assert_between(done, seen->done, 1);
  seen->done = done;
  return ++seen->calls != seen->stop_at;
}

static void assert_can_be_stopped(flipmark_key *key, size_t count) {
  watcher seen = {0};
  flipmark_detector_options options = {
      .size = sizeof options, .progress = watch, .progress_self = &seen};
  flipmark_detector *detector;
  assert_ok(flipmark_detector_new(&options, &detector));
  assert_ok(flipmark_detector_add_key(detector, key, NULL));
  flipmark_token *ids = must_allocate(count, sizeof *ids);
  random_ids(&(rng){1}, TOY_VOCABULARY, ids, count);
  double log10_p = detect(detector, ids, count)->log10_p;
  assert_between(seen.done, 0.8, 1);
  assert_between(flipmark_detector_estimate(detector, 4 * count) / (double)seen.calls, 0.001, 0.01);

  seen = (watcher){.stop_at = seen.calls / 2};
  const flipmark_result *result;
  assert_refused(CANCELLED, flipmark_detect_ids(detector, ids, count, &result), "cancelled");
  assert_true(!result && seen.calls == seen.stop_at);
  seen = (watcher){0};
  assert_near(detect(detector, ids, count)->log10_p, log10_p, 0);
  free(ids);
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(slow_work_tells_its_progress_and_can_be_stopped) {
  assert_can_be_stopped(seeded_key(1, .undetectable = true), 6000);
  assert_can_be_stopped(seeded_key(1, .scheme = "cgz"), 2000);
  assert_can_be_stopped(seeded_key(1, .variants = 10000), 100);
  assert_can_be_stopped(seeded_key(1, .scheme = "pf"), 1000000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_ring_names_every_key_that_it_finds),
      cmocka_unit_test(one_of_many_texts_pays_for_all),
      cmocka_unit_test(markup_is_tested_and_paid_for),
      cmocka_unit_test(slow_work_tells_its_progress_and_can_be_stopped),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
