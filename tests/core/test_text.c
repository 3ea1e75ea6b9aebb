/* Texts under a token key: what their cleaned forms cost, and where spans land in the original. */
#include "support.h"

#include <stdio.h>

/* A toy language, whose token is a word of three letters and the space after it. */
enum { WORDS = 600, MARKED_START = 200, MARKED_END = 400, ROOM = 16 * WORDS };

static const char *encode_words(void *self, const char *text, size_t length, bool with_ends,
                                flipmark_tokens *out) {
  static flipmark_token ids[ROOM];
  static uint32_t ends[ROOM];
  *out = (flipmark_tokens){ids, with_ends ? ends : NULL, 0};
  (void)self;
  uint32_t id = 0;
  for (size_t i = 0; i < length; i++) {
    if (text[i] != ' ') id = 10 * id + (unsigned char)text[i] - 'a';
    if (text[i] != ' ' && i + 1 < length) continue;
    ends[out->count] = (uint32_t)i + 1;
    ids[out->count++] = (flipmark_token)(id % FLIPMARK_TOKEN_LIMIT);
    id = 0;
  }
  return NULL;
}

static size_t spell(const flipmark_token *ids, const char *inside, size_t words_a_line,
                    char *text) {
  size_t length = 0;
  for (size_t i = 0; i < WORDS; i++)
    length += (size_t)snprintf(text + length, ROOM - length, "%c%s%c%c%c", 'a' + ids[i] / 100,
                               inside, 'a' + ids[i] / 10 % 10, 'a' + ids[i] % 10,
                               (i + 1) % words_a_line ? ' ' : '\n');
  return length;
}

TEST(a_disguised_passage_is_found_where_it_lies) {
  flipmark_tokenizer words = {sizeof words, NULL, encode_words};
  flipmark_key *key = seeded_key(1, .scheme = "pf");
  flipmark_token ids[WORDS];
  random_ids(&(rng){1}, TOY_VOCABULARY, ids, WORDS);
  toy_response(key, seeded_options(1), ids + MARKED_START, MARKED_END - MARKED_START);
  flipmark_detector *detector = new_detector(key, 0, false), *whole = new_detector(key, 0, true);
  flipmark_result plain = *detect(detector, ids, WORDS);
  flipmark_span span = *plain.spans;
  assert_ok(flipmark_detector_add_key(detector, key, &words));
  assert_ok(flipmark_detector_add_key(whole, key, &words));

  char text[ROOM];
  const flipmark_result *result;
  assert_ok(flipmark_detect_text(detector, text, spell(ids, "", 1000, text), &result));
  assert_true(result->log10_p == plain.log10_p && !result->cleaned);
  assert_true(result->spans->start == 4 * span.start && result->spans->end == 4 * span.end);

  assert_ok(flipmark_detect_text(detector, text, spell(ids, "\u200B", 1000, text), &result));
  assert_near(result->log10_p, plain.log10_p + log10(2), 1e-9);
  assert_true(result->cleaned && result->spans->start == 5 * span.start &&
              result->spans->end_byte == 7 * span.end);
  assert_ok(flipmark_detect_text(whole, text, strlen(text), &result));
  assert_int_equal(result->verdict, FLIPMARK_NO_EVIDENCE);

  assert_ok(flipmark_detect_text(detector, text, spell(ids, "\u200B", 17, text), &result));
  assert_near(result->log10_p, plain.log10_p + log10(3), 1e-9);
  assert_true(result->spans->start == 5 * span.start && result->spans->end == 5 * span.end);
  flipmark_detector_free(detector);
  flipmark_detector_free(whole);
  flipmark_key_free(key);
}

TEST(passes_are_paid_for) {
  flipmark_key *key = seeded_key(1, .scheme = "pf");
  flipmark_detector *detector = new_detector(NULL, 0.3, false);
  assert_ok(flipmark_detector_add_key(
      detector, key, &(flipmark_tokenizer){sizeof(flipmark_tokenizer), NULL, encode_words}));
  flipmark_token ids[WORDS];
  random_ids(&(rng){2}, TOY_VOCABULARY, ids, WORDS);
  char text[ROOM];
  spell(ids, "\u200B", 8, text);
  double flagged = 0;
  for (uint64_t trial = 0; trial < 2000; trial++) {
    reseed_key(key, trial);
    const flipmark_result *result;
    assert_ok(flipmark_detect_text(detector, text, 7 * 20, &result));
    flagged += result->verdict == FLIPMARK_MARKED;
  }
  assert_between(flagged / 2000, 0.2, 0.33);
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_disguised_passage_is_found_where_it_lies),
      cmocka_unit_test(passes_are_paid_for),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
