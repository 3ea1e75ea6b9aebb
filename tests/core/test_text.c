/* The clean-up: what it undoes, what it leaves alone, and where spans land in the original. */
#include "support.h"
#include "units/passes.h"
#include "units/unicode.h"

#include <stdio.h>

static void assert_cleans(const char *text, const char *wanted, size_t wanted_passes) {
  fm_passes passes = {0};
  assert_ok(fm_passes_make(&passes, text, strlen(text), false));
  const fm_copy *last = &passes.forms[passes.count - 1];
  char *cleaned = strndup(last->text, last->length);
  assert_string_equal(cleaned, wanted);
  assert_int_equal(passes.count, wanted_passes);
  free(cleaned);
  fm_passes_free(&passes);
}

TEST(disguises_are_undone) {
  assert_cleans("in\u200Bvis\u200Di\u00ADble\u2060 \U000E0041te\uFE0Fxt\uFEFF", "invisible text",
                2);
  assert_cleans("m\u043Edern w\u03BFrds with \uFF41ny \U0001D41Bold", "modern words with any bold",
                2);
  assert_cleans("Th\u0435 d\u043Eg f\u043Eund \u0430 \u0441\u043E\u0440 standing",
                "The dog found a cop standing", 2);
  assert_cleans("Пpивeт, дoрогой мир, iPhone", "Привет, дорогой мир, iPhone", 2);
  assert_cleans("Καλημέρα κόσμε, τo σπίτι", "Καλημέρα κόσμε, το σπίτι", 2);
  assert_cleans("ภ\u200Bา\u200Bษ\u200Bา\u200Bไ\u200Bท\u200Bย\u200Bด\u200Bี", "ภาษาไทยดี", 2);
  assert_cleans("你\u200B好\u200C世界", "你好世界", 2);
}

TEST(honest_text_is_left_alone) {
  static const char *const texts[] = {
      "A modern café sells TNFα at 5 μm; ½ of it is Ａ-grade.",
      "Он сказал: „Привет“\u00A0— и ушёл в сад с соседом, а Windows остался.",
      "Το ο και η είναι άρθρα, όπως το A στα αγγλικά.",
      "مرحبا\u200F (NFL) بالعالم، می\u200Cخواهم بروم",
      "ภาษา\u200Bไทย\u200Bเขียน\u200Bติดกัน",
      "他说：“你好，世界……”\u3000然后走了。",
      "क्\u200Dष और क्\u200Cष",
      "👨\u200D👩\u200D👧 ❤\uFE0F\u200D🔥 👍🏽 1\uFE0F\u20E3",
      "🏴\U000E0067\U000E0062\U000E0065\U000E006E\U000E0067\U000E007F",
      "A line that ends with a full stop stays.\nSo does one that opens a list\n- one\n2. two",
      ""};
  for (size_t i = 0; i < COUNT_OF(texts); i++) assert_cleans(texts[i], texts[i], 1);
}

TEST(reformatting_is_undone) {
  assert_cleans("\uFEFFSaved\r\n\r\non Windows\r\n", "Saved\n\non Windows\n", 1);
  assert_cleans("Mixed\r\nline\rends\n", "Mixed\nline\nends\n", 2);
  assert_cleans("\u201CIt\u2019s\u00A0\uFB01ne\u2026\u201D", "\"It's fine...\"", 2);
  assert_cleans("> A mail client breaks every long line at the \n> margin, and quotes it in a "
                "reply as well.\n"
                "> Then it goes on.\n>\n> Bye",
                "A mail client breaks every long line at the margin, and quotes it in a reply as "
                "well. Then it goes on.\n\nBye",
                2);
  assert_cleans("A typesetter\u2019s program often hyphen-\r\nates words.",
                "A typesetter's program often hyphenates words.", 3);
}

TEST(decomposed_letters_are_put_together) {
  assert_cleans("Un cafe\u0301 tre\u0300s su\u0302r", "Un café très sûr", 2);
  assert_cleans("Tie\u0302\u0301ng Vie\u0323\u0302t", "Tiếng Việt", 2);
  assert_cleans("\u1112\u1161\u11AB\u1100\u1173\u11AF \u1102\u1161", "한글 나", 2);
  assert_cleans("か\u3099ら мои\u0306 ш\u0301", "がら мой ш\u0301", 2);
}

TEST(bytes_that_are_not_utf8_are_refused) {
  static const char *const texts[] = {"caf\xE9",         "abc\xC0\x80",
                                      "abc\xED\xA0\x80", "abc\xF4\x90\x80\x80",
                                      "abc\xE0\x9F\xBF", "abc\x80"};
  fm_passes passes = {0};
  for (size_t i = 0; i < COUNT_OF(texts); i++)
    assert_refused(ARGUMENT, fm_passes_make(&passes, texts[i], strlen(texts[i]), i % 2),
                   "not UTF-8 at byte 3");
}

TEST(offsets_map_back_in_order_and_between_characters) {
  static const char *const pieces[] = {
      "a",      "o ",           "\u043E", "ж",
      "\u200B", "\r\n",         "\n",     "\uFB03",
      "\u2019", "\u00A0",       "> ",     "-\n",
      "👍",     "\U0001D41B",   "\uFEFF", "a long enough run of plain words",
      "\u0301", "\u0323\u0302", "\u1112", "\u1161",
      "\u11AB"};
  fm_passes passes = {0};
  for (uint64_t seed = 0; seed < CASES(20000); seed++) {
    rng random = {seed};
    char built[1024];
    size_t length = 0;
    for (size_t left = rng_below(&random, 30); left--;)
      length += (size_t)snprintf(built + length, sizeof built - length, "%s",
                                 pieces[rng_below(&random, COUNT_OF(pieces))]);
    char *text = memcpy(must_allocate(length, 1), built, length);
    assert_ok(fm_passes_make(&passes, text, length, false));
    for (size_t pass = 0; pass < passes.count; pass++) {
      size_t last = 0;
      for (size_t offset = 0; offset <= passes.forms[pass].length; offset++) {
        size_t back = fm_pass_offset_back(&passes, pass, offset);
        assert_true(back >= last && back <= length &&
                    (back == length || !fm_is_continuation(text[back])));
        last = back;
      }
      assert_int_equal(last, length);
    }
    free(text);
  }
  fm_passes_free(&passes);
}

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
      cmocka_unit_test(disguises_are_undone),
      cmocka_unit_test(honest_text_is_left_alone),
      cmocka_unit_test(reformatting_is_undone),
      cmocka_unit_test(decomposed_letters_are_put_together),
      cmocka_unit_test(bytes_that_are_not_utf8_are_refused),
      cmocka_unit_test(offsets_map_back_in_order_and_between_characters),
      cmocka_unit_test(a_disguised_passage_is_found_where_it_lies),
      cmocka_unit_test(passes_are_paid_for),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
