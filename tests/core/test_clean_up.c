/* The clean-up: what it undoes, what it leaves alone, and how offsets map back. */
#include "cleaning.h"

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
    assert_refused(ARGUMENT,
                   fm_passes_make(&passes, chosen_backend(), texts[i], strlen(texts[i]), i % 2),
                   "not UTF-8 at byte 3");
}

TEST(offsets_map_back_in_order_and_between_characters) {
  static const char *const pieces[] = {
      "a",      "o ",           "\u043E", "ж",
      "\u200B", "\r\n",         "\n",     "\uFB03",
      "\u2019", "\u00A0",       "> ",     "-\n",
      "👍",     "\U0001D41B",   "\uFEFF", "a long enough run of plain words",
      "\u0301", "\u0323\u0302", "\u1112", "\u1161",
      "\u11AB", "  ",           "\t",     "\n    ",
      "\u3164", "\uFF0C",       "\u4ECA", "\u0399",
      "```",    "\u00AD",       "2"};
  fm_passes passes = {0};

  for (uint64_t seed = 0; seed < CASES(20000); seed++) {
    rng random = {seed};
    char built[1024];
    size_t length = 0;
    for (size_t left = rng_below(&random, 30); left--;)
      length += (size_t)snprintf(built + length, sizeof built - length, "%s",
                                 pieces[rng_below(&random, COUNT_OF(pieces))]);
    char *text = memcpy(must_allocate(length, 1), built, length);
    assert_ok(seed % 4 ? fm_passes_make(&passes, chosen_backend(), text, length, false)
                       : fm_passes_make_for_words(&passes, chosen_backend(), text, length, false));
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

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(disguises_are_undone),
      cmocka_unit_test(honest_text_is_left_alone),
      cmocka_unit_test(reformatting_is_undone),
      cmocka_unit_test(decomposed_letters_are_put_together),
      cmocka_unit_test(bytes_that_are_not_utf8_are_refused),
      cmocka_unit_test(offsets_map_back_in_order_and_between_characters),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
