/* Spans hold what is marked, and little else. bench/spans.c has the long version. */
#include "pastes.h"
#include "support.h"
#include "toy_text.h"

/* About 1 and 2.3 nats a token. */
static const double CHAT = 3.2, LIVELY = 1;

static void assert_fits(paste_setting setting, uint64_t trials, double least_covered) {
  paste_tally tally = try_pastes(&setting, trials);
  assert_between(tally.found, floor(0.6 * (double)trials), trials);
  assert_between(tally.spilled, 0, ceil(0.02 * tally.found));
  assert_between(tally.covered / tally.found, trials < 20 ? 0.6 : least_covered, 1);
  flipmark_key_free(setting.key);
}

TEST(pastes_seldom_spill_and_strong_ones_are_covered) {
  assert_fits((paste_setting){seeded_key(0, .scheme = "gumbel"), false, CHAT, 300, PASTED},
              CASES(300), 0.85);
  assert_fits((paste_setting){seeded_key(0, .scheme = "pf"), true, CHAT, 200, PASTED}, CASES(50),
              0.85);
  assert_fits((paste_setting){seeded_key(0, .undetectable = true), false, CHAT, 300, PASTED},
              CASES(60), 0.85);
  assert_fits((paste_setting){seeded_key(0, .scheme = "green-red"), false, LIVELY, 300, PASTED},
              CASES(200), 0.85);
  assert_fits((paste_setting){seeded_key(0, .scheme = "unigram"), false, LIVELY, 500, PASTED},
              CASES(100), 0.8);
}

TEST(a_sentence_inside_a_strong_mark_splits_its_span) {
  flipmark_key *keys[] = {seeded_key(0, .scheme = "pf"), seeded_key(0, .undetectable = true)};
  for (size_t i = 0; i < 3; i++) {
    paste_tally tally =
        try_pastes(&(paste_setting){keys[i % 2], i == 2, LIVELY, 250, INTERRUPTED}, CASES(40));
    assert_between(tally.split, floor(0.9 * CASES(40)), CASES(40));
    assert_between(tally.covered / tally.found, 0.85, 1);
  }
  for (size_t i = 0; i < 2; i++) flipmark_key_free(keys[i]);
}

/* At a lax alpha, chance makes spans in the unmarked part, beside a mark that is certain. */
TEST(the_p_of_a_span_in_unmarked_text_is_valid) {
  enum { MARKED = 100, COUNT = 600, TRIALS = CASES(2000) };
  flipmark_key *key = seeded_key(0, .scheme = "pf");
  flipmark_detector *detector = new_detector(key, 0.5, false);
  flipmark_token ids[COUNT];
  random_ids(&(rng){1}, TOY_VOCABULARY, ids, COUNT);
  double reached = 0;
  for (uint64_t trial = 0; trial < TRIALS; trial++) {
    reseed_key(key, trial);
    toy_response(key, seeded_options(trial), ids, MARKED);
    const flipmark_result *result = detect(detector, ids, COUNT);
    for (const flipmark_span *span = result->spans; span < result->spans + result->span_count;
         span++)
      reached += span->start >= MARKED && span->log10_p <= -1;
  }
  assert_between(reached, 0, 0.1 * TRIALS);
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

/* Each token is half of a word, whose halves are joined by an x. */
static const char *encode_halves(void *self, const char *text, size_t length, bool with_ends,
                                 flipmark_tokens *out) {
  static char spaced[MOST_TOY_TOKENS];
  memcpy(spaced, text, length);
  for (size_t at = 0; at < length; at++)
    if (text[at] == 'x') spaced[at] = ' ';
  return encode_toy_text(self, spaced, length, with_ends, out);
}

TEST(no_span_starts_or_ends_inside_a_word) {
  flipmark_key *key = seeded_key(0, .scheme = "pf");
  flipmark_detector *detector = new_detector(NULL, 0, false);
  const flipmark_tokenizer halves = {.size = sizeof halves, .encode = encode_halves};
  assert_ok(flipmark_detector_add_key(detector, key, &halves));
  for (uint64_t trial = 0; trial < 20; trial++) {
    flipmark_token ids[400];
    char text[COUNT_OF(ids) * TOY_WORD];
    random_ids(&(rng){trial}, TOY_VOCABULARY, ids, COUNT_OF(ids));
    toy_response(key, seeded_options(trial), ids + 150, 100);
    size_t length = spell_toy_ids(ids, COUNT_OF(ids), text);
    for (size_t i = 1; i < COUNT_OF(ids); i += 2) text[i * TOY_WORD] = 'x';
    const flipmark_result *result;
    assert_ok(flipmark_detect_text(detector, text, length, &result));
    assert_true(result->span_count);
    const char *start = text + result->spans->start,
               *end = text + result->spans[result->span_count - 1].end;
    assert_true((*start == ' ' || start[-1] == ' ') && (*end == ' ' || end[-1] == ' '));
  }
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(pastes_seldom_spill_and_strong_ones_are_covered),
      cmocka_unit_test(a_sentence_inside_a_strong_mark_splits_its_span),
      cmocka_unit_test(the_p_of_a_span_in_unmarked_text_is_valid),
      cmocka_unit_test(no_span_starts_or_ends_inside_a_word),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
