/* A long text with a few odd characters is read once, unless a mark shows near them. */
#include "support.h"

#include <stdio.h>

enum { WORDS = 20000, MARKED_START = 12000, MARKED = 100, ROOM = 8 * WORDS };

/* A token is a word of three letters and the space after it. `self` counts the bytes. */
static const char *encode_words(void *self, const char *text, size_t length, bool with_ends,
                                flipmark_tokens *out) {
  static flipmark_token ids[ROOM];
  static uint32_t ends[ROOM];
  *out = (flipmark_tokens){ids, with_ends ? ends : NULL, 0};
  *(size_t *)self += length;
  uint32_t id = 0;
  for (size_t i = 0; i < length; i++) {
    id = text[i] == ' ' ? id : 10 * id + (unsigned char)text[i] - 'a';
    if (text[i] != ' ' && i + 1 < length) continue;
    ends[out->count] = (uint32_t)i + 1;
    ids[out->count++] = (flipmark_token)(id % FLIPMARK_TOKEN_LIMIT);
    id = 0;
  }
  return NULL;
}

/* One word in 2,000 holds an invisible character, and so does each of the passage. */
static size_t spell(const flipmark_token *ids, char *text) {
  size_t length = 0;
  for (size_t i = 0; i < WORDS; i++) {
    bool is_odd = i % 2000 == 1999 || i - MARKED_START < MARKED;
    length += (size_t)snprintf(text + length, ROOM - length, "%c%s%c%c ", 'a' + ids[i] / 100,
                               is_odd ? "\u200B" : "", 'a' + ids[i] / 10 % 10, 'a' + ids[i] % 10);
  }
  return length;
}

TEST(only_a_trace_of_a_mark_has_the_whole_text_read_again) {
  static flipmark_token ids[WORDS];
  static char text[ROOM];
  size_t encoded = 0, unmarked_bytes = 0, unmarked_encoded = 0;
  for (uint64_t seed = 1; seed <= 20; seed++) {
    flipmark_key *key = seeded_key(seed, .scheme = "pf");
    flipmark_detector *detector = new_detector(NULL, 0, false);
    assert_ok(flipmark_detector_add_key(
        detector, key, &(flipmark_tokenizer){sizeof(flipmark_tokenizer), &encoded, encode_words}));
    random_ids(&(rng){seed}, TOY_VOCABULARY, ids, WORDS);
    size_t length = spell(ids, text);
    const flipmark_result *result;
    encoded = 0;
    assert_ok(flipmark_detect_text(detector, text, length, &result));
    assert_int_equal(result->verdict, FLIPMARK_NO_EVIDENCE);
    unmarked_bytes += length;
    unmarked_encoded += encoded;

    toy_response(key, seeded_options(seed), ids + MARKED_START, MARKED);
    assert_ok(flipmark_detect_text(detector, text, spell(ids, text), &result));
    assert_true(result->verdict == FLIPMARK_MARKED && result->cleaned);
    assert_near(result->spans->start, 4 * MARKED_START, 200);
    flipmark_detector_free(detector);
    flipmark_key_free(key);
  }
  assert_between((double)unmarked_encoded / (double)unmarked_bytes, 1, 1.2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_a_trace_of_a_mark_has_the_whole_text_read_again),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
