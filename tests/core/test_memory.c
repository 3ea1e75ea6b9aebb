/* Each allocation of the core fails in turn. The call says so, and trying again gives what a run
 * with no failure gives. The sanitized build checks that nothing leaks. */
#include "support.h"
#include "toy_vocabulary.h"

static long countdown;

static bool is_refused(void) {
  if (countdown == 0) return false;
  return --countdown == 0;
}

#define WRAP(type, name, parameters, values)                                                       \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters { return is_refused() ? NULL : __real_##name values; }
WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *old, size_t size), (old, size))
WRAP(char *, strdup, (const char *text), (text))
WRAP(char *, strndup, (const char *text, size_t most), (text, most))

#define assert_ok_at_last(call)                                                                    \
  do {                                                                                             \
    flipmark_status first_ = (call);                                                               \
    if (first_) assert_refused(MEMORY, first_, "out of memory");                                   \
    if (first_) assert_ok(call);                                                                   \
  } while (0)

enum { LENGTH = 600, LETTERS = 26 };

static const char *encode_letters(void *self, const char *text, size_t length, bool with_ends,
                                  flipmark_tokens *out) {
  static flipmark_token ids[4 * LENGTH];
  static uint32_t ends[4 * LENGTH];
  (void)self;
  for (size_t i = 0; i < length; i++) {
    ids[i] = (unsigned char)(text[i] - 'a');
    ends[i] = (uint32_t)i + 1;
  }
  *out = (flipmark_tokens){ids, with_ends ? ends : NULL, length};
  return NULL;
}

static double mark_and_detect(const char *key_text) {
  static const float flat[LETTERS];
  flipmark_tokenizer letters = {sizeof letters, NULL, encode_letters};
  flipmark_sampler_options options = seeded_options(1);
  options.top_k = LETTERS - 1;
  flipmark_logits logits = dense(flat, LETTERS);
  flipmark_key *key, *unused;
  flipmark_sampler *first, *sampler;
  assert_ok_at_last(flipmark_key_generate(
      &(flipmark_key_options){
          .size = sizeof(flipmark_key_options), .tokenizer = &letters, .tokenizer_name = "a/b"},
      &unused));
  assert_ok_at_last(flipmark_key_parse(key_text, strlen(key_text), &key));
  assert_ok_at_last(flipmark_sampler_new(key, &options, &first));
  assert_ok_at_last(flipmark_sampler_clone(first, &sampler));
  char text[LENGTH + 6] = "\xEF\xBB\xBF\xE2\x80\x8B";
  for (size_t i = 0; i < LENGTH; i++) {
    flipmark_token token;
    assert_ok_at_last(flipmark_sampler_sample(sampler, &logits, &token));
    text[6 + i] = (char)('a' + token);
  }
  flipmark_receipt receipt = {.size = sizeof receipt};
  assert_ok_at_last(flipmark_sampler_receipt(sampler, &receipt));

  flipmark_detector *detector;
  const flipmark_result *result;
  flipmark_detector_options details = {.size = sizeof details, .alpha = 0.99, .evidence = true};
  assert_ok_at_last(flipmark_detector_new(&details, &detector));
  assert_ok_at_last(flipmark_detector_add_key(detector, key, &letters));
  assert_ok_at_last(flipmark_detect_text(detector, text, sizeof text, &result));
  double summary = receipt.log10_p + result->score + (double)result->span_count;
  flipmark_detector_free(detector);
  flipmark_sampler_free(first);
  flipmark_sampler_free(sampler);
  flipmark_key_free(key);
  flipmark_key_free(unused);
  return summary;
}

TEST(any_allocation_may_fail) {
  for (size_t kind = 0; kind < KEY_KINDS; kind += kind < 3 ? 1 : 2) {
    flipmark_key *key = key_of_kind(kind, 1);
    char text[FLIPMARK_KEY_TEXT_SIZE];
    flipmark_key_export(key, text);
    flipmark_key_free(key);
    double wanted = mark_and_detect(text);
    long failing = 0;
    do {
      countdown = ++failing;
      assert_true(mark_and_detect(text) == wanted);
    } while (countdown == 0);
    countdown = 0;
    assert_true(failing > 25);
  }
}

static double write_words(const flipmark_key *key, const flipmark_vocabulary *vocabulary) {
  flipmark_sampler_options options = seeded_options(1);
  options.vocabulary = vocabulary;
  options.temperature = 0.5;
  options.ensure = 50;
  flipmark_sampler *sampler;
  flipmark_token ids[LENGTH] = {0};
  float values[TOY_VOCABULARY];
  flipmark_logits logits = dense(values, TOY_VOCABULARY);
  assert_ok_at_last(flipmark_memory_new(&options.memory));
  assert_ok_at_last(flipmark_sampler_new(key, &options, &sampler));
  for (size_t i = 20; i < 120; i++) {
    if (i == 20 || i == 50) assert_ok_at_last(flipmark_sampler_reset(sampler));
    if (i == 20 || i == 50) assert_ok_at_last(flipmark_sampler_read_prompt(sampler, ids, i));
    toy_logits(&(rng){i << 32}, 6, values);
    assert_ok_at_last(flipmark_sampler_sample(sampler, &logits, &ids[i]));
  }
  flipmark_receipt receipt = {.size = sizeof receipt};
  assert_ok_at_last(flipmark_sampler_receipt(sampler, &receipt));
  flipmark_sampler_free(sampler);
  flipmark_memory_free(options.memory);
  return receipt.log10_p + receipt.nats_given_up;
}

TEST(any_allocation_of_a_continued_and_ensured_word_draw_may_fail) {
  flipmark_key *key = seeded_key(1, .words = true);
  flipmark_vocabulary *vocabulary = toy_vocabulary(TOY_VOCABULARY, NULL, 0);
  double wanted = write_words(key, vocabulary);
  long failing = 0;
  do {
    countdown = ++failing;
    assert_true(write_words(key, vocabulary) == wanted);
  } while (countdown == 0);
  countdown = 0;
  assert_true(failing > 25);
  flipmark_vocabulary_free(vocabulary);
  flipmark_key_free(key);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_allocation_may_fail),
      cmocka_unit_test(any_allocation_of_a_continued_and_ensured_word_draw_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
