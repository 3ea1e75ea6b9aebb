/* This sees only the header of 0.1.0. Each struct lies in a block of ones, so that the library
 * would trip over a field that it read past the end, and each is checked for writes there. */
#include <flipmark.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <string.h>

#ifdef FLIPMARK_FILLED
#error "this is today's header"
#endif

enum { ROOM = 256, VOCABULARY = 500, LENGTH = 120 };

#define FENCED(type, name)                                                                         \
  union {                                                                                          \
    __typeof__(type) value;                                                                        \
    unsigned char bytes[ROOM];                                                                     \
  }(name);                                                                                         \
  memset(&(name), 0xFF, ROOM);                                                                     \
  (name).value.size = sizeof(type)

static void structs_of_the_first_release_are_taken(void **state) {
  (void)state;
  FENCED(flipmark_key_options, wanted);
  memset(&wanted.value.scheme, 0, sizeof wanted.value - sizeof(size_t));
  wanted.value.scheme = "vllm-gumbel";
  wanted.value.context = 4;
  FENCED(flipmark_engine_mark, mark);
  mark.value =
      (flipmark_engine_mark){sizeof mark.value, &(uint64_t){0x9d3c71e85ab04f62}, 1, 0, 0, 0};
  flipmark_key *key;
  assert_int_equal(flipmark_key_import(&wanted.value, &mark.value, &key), FLIPMARK_OK);
  assert_string_equal(flipmark_key_describe(key)->scheme, "vllm-gumbel");
  flipmark_key_free(key);
  wanted.value.scheme = NULL;
  assert_int_equal(flipmark_key_generate(&wanted.value, &key), FLIPMARK_OK);

  FENCED(flipmark_sampler_options, options);
  options.value = (flipmark_sampler_options)FLIPMARK_SAMPLER_DEFAULTS;
  flipmark_sampler *sampler;
  assert_int_equal(flipmark_sampler_new(key, &options.value, &sampler), FLIPMARK_OK);
  static const float flat[VOCABULARY];
  flipmark_logits logits = {.size = sizeof logits, .values = flat, .count = VOCABULARY};
  flipmark_token ids[LENGTH];
  for (size_t i = 0; i < LENGTH; i++)
    assert_int_equal(flipmark_sampler_sample(sampler, &logits, &ids[i]), FLIPMARK_OK);
  FENCED(flipmark_receipt, receipt);
  assert_int_equal(flipmark_sampler_receipt(sampler, &receipt.value), FLIPMARK_OK);
  assert_int_equal(receipt.value.size, sizeof receipt.value);
  assert_int_equal(receipt.value.tokens, LENGTH);
  assert_int_equal(receipt.value.verdict, FLIPMARK_MARKED);
  for (size_t i = sizeof receipt.value; i < ROOM; i++) assert_int_equal(receipt.bytes[i], 0xFF);

  /* Field by field, so that its padding stays ones. */
  FENCED(flipmark_detector_options, search);
  search.value.alpha = 0;
  search.value.whole = false;
  search.value.evidence = true;
  flipmark_detector *detector;
  const flipmark_result *result;
  assert_int_equal(flipmark_detector_new(&search.value, &detector), FLIPMARK_OK);
  assert_int_equal(flipmark_detector_add_key(detector, key, NULL), FLIPMARK_OK);
  assert_int_equal(flipmark_detect_ids(detector, ids, LENGTH, &result), FLIPMARK_OK);
  assert_int_equal(result->verdict, FLIPMARK_MARKED);
  assert_true(result->log10_p == receipt.value.log10_p && result->key == key);
  assert_int_equal(result->spans[result->span_count - 1].end, LENGTH);
  assert_true(result->evidence[LENGTH - 1].scored && !result->evidence[0].scored);
  flipmark_detector_free(detector);
  flipmark_sampler_free(sampler);
  flipmark_key_free(key);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(structs_of_the_first_release_are_taken)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
