/* Word keys, from text to verdict. */
#include "support.h"
#include "toy_text.h"

#include <jansson.h>
#include <stdio.h>

static json_t *vectors;

/* The vectors' secret, with other settings. */
static flipmark_key *vector_key(const char *scheme, uint32_t context, uint32_t variants) {
  flipmark_key *key =
      seeded_key(0, .scheme = scheme, .context = context, .variants = variants, .words = true);
  uint8_t secret[32];
  for (size_t i = 0; i < sizeof secret; i++) secret[i] = (uint8_t)i;
  key->secret = fm_secret_from_bytes(secret);
  MUST(fm_key_complete(key));
  return key;
}

static const flipmark_result *detect_text(flipmark_detector *detector, const char *text) {
  const flipmark_result *result;
  MUST(flipmark_detect_text(detector, text, strlen(text), &result));
  return result;
}

static const char *text_of(const json_t *vector) {
  return json_string_value(json_object_get(vector, "text"));
}

static const char *marked_text(void) {
  return text_of(json_array_get(json_object_get(vectors, "marked"), 0));
}

static void assert_vectors_hold(const char *list, uint32_t context, const char *name) {
  flipmark_key *key = vector_key("pf", context, 1);
  flipmark_detector *detector = new_detector(key, 0, true);
  size_t i;
  const json_t *vector;
  json_array_foreach(json_object_get(vectors, list), i, vector) {
    const json_t *wanted = json_object_get(vector, name);
    const flipmark_result *result = detect_text(detector, text_of(vector));
    assert_int_equal(result->scored, json_integer_value(json_object_get(wanted, "scored")));
    assert_near(result->score, json_number_value(json_object_get(wanted, "score")), 1e-8);
    assert_near(result->log10_p, json_number_value(json_object_get(wanted, "log10_p")), 1e-8);
  }
  assert_true(i >= 2);
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(the_vectors_hold) {
  FOR_EACH_BACKEND () {
    assert_vectors_hold("texts", 2, "context_2");
    assert_vectors_hold("marked", 1, "context_1");
  }
}

TEST(words_with_one_stem_make_one_pair) {
  flipmark_key *key = vector_key("pf", 2, 1);
  flipmark_detector *detector = new_detector(key, 0, true);
  /* The last pair came first with "then". "Then" and "there" differ as contexts. */
  assert_int_equal(detect_text(detector, "so to then so to there")->scored, 3);
  assert_int_equal(detect_text(detector, "then a b there a b")->scored, 4);
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

/* Writes each word in one of several dresses. */
static void dress_up(const char *text, char *out) {
  static const char *const before[] = {" **", "\n12. ", "\r\n> ", " \u201C", "  ", "\n- ", "-\n"};
  for (size_t i = 0; *text; text++) {
    if (*text == ' ') {
      out += sprintf(out, "%s", before[i++ % COUNT_OF(before)]);
    } else if (*text == 'e') {
      out += sprintf(out, "%s", i % 2 ? "\u00C9" : "e\u0300");
    } else {
      *out++ = (char)(i % 3 ? *text : *text - 'a' + 'A');
    }
  }
  *out = 0;
}

TEST(formatting_changes_nothing) {
  flipmark_key *key = vector_key("pf", 1, 1);
  flipmark_detector *detector = new_detector(key, 0, false);
  flipmark_result plain = *detect_text(detector, marked_text());
  char dressed[1024], explanation[FLIPMARK_EXPLANATION_SIZE];
  dress_up(marked_text(), dressed);
  const flipmark_result *result = detect_text(detector, dressed);
  assert_true(result->verdict == FLIPMARK_MARKED && result->words && result->tokens == 61);
  assert_true(result->score == plain.score && result->log10_p == plain.log10_p);
  flipmark_result_explain(detect_text(detector, "Too few of them."), explanation);
  assert_non_null(strstr(explanation, "3 of its 4 words"));
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(look_alikes_are_undone_and_paid_for) {
  flipmark_key *key = vector_key("pf", 1, 1);
  flipmark_detector *detector = new_detector(key, 1e-3, false);
  double plain = detect_text(detector, marked_text())->log10_p;
  char disguised[1024], *out = disguised;
  for (const char *at = marked_text(); *at; at++)
    out += sprintf(out, "%s", *at == 'a' ? "\u0430" : *at == 'o' ? "\u043E" : (char[]){*at, 0});
  const flipmark_result *result = detect_text(detector, disguised);
  assert_true(result->cleaned);
  assert_near(result->log10_p, plain + log10(9), 1e-9);
  assert_true(result->spans->end < result->spans->end_byte);
  assert_non_null(strchr(" ", disguised[result->spans->end_byte]));
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(a_ring_mixes_words_and_tokens) {
  flipmark_key *words = vector_key("pf", 1, 3), *tokens = seeded_key(1, .scheme = "gumbel");
  flipmark_detector_options options = {.size = sizeof options, .alpha = 1e-3, .evidence = true};
  flipmark_detector *ring;
  const flipmark_result *result;
  flipmark_token ids[200];
  toy_response(tokens, seeded_options(1), ids, COUNT_OF(ids));
  assert_ok(flipmark_detector_new(&options, &ring));
  assert_ok(flipmark_detector_add_key(ring, words, NULL));
  assert_refused(ARGUMENT, flipmark_detect_ids(ring, ids, 200, &result), "give it the text");
  assert_ok(flipmark_detector_add_key(ring, tokens, &toy_tokenizer));
  assert_int_equal(detect(ring, ids, 200)->found_count, 1);

  char text[2048];
  size_t length = spell_toy_ids(ids, COUNT_OF(ids), text);
  sprintf(text + length, "\n\n%s.", marked_text());
  result = detect_text(ring, text);
  assert_int_equal(result->found_count, 2);
  assert_true(result->key == tokens && !result->words);
  assert_near(result->spans->end, (double)length, 40);
  result = result->found[1];
  assert_true(result->key == words && result->payload == 0 && result->tokens == 261);
  assert_between(result->spans->start, length - 40, length + 80);
  assert_true(text[result->spans->start - 1] <= ' ' && text[result->spans->start] > ' ');
  assert_int_equal(result->evidence[1].end_byte, 2 * TOY_WORD);
  assert_int_equal(result->evidence[260].end_byte, strlen(text));
  flipmark_detector_free(ring);
  flipmark_key_free(words);
  flipmark_key_free(tokens);
}

int main(void) {
  vectors = json_load_file(TESTS_FOLDER "/word_vectors.json", JSON_ALLOW_NUL, NULL);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_vectors_hold),
      cmocka_unit_test(words_with_one_stem_make_one_pair),
      cmocka_unit_test(formatting_changes_nothing),
      cmocka_unit_test(look_alikes_are_undone_and_paid_for),
      cmocka_unit_test(a_ring_mixes_words_and_tokens),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  json_decref(vectors);
  return failures;
}
