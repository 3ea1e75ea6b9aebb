/* The word splitter, against the format's vectors and its own slow reader. */
#include "support.h"
#include "units/edges.h"
#include "units/letters.h"
#include "units/words.h"

#include <jansson.h>

enum { MOST_WORDS = 1 << 14 };

/* Feeds the reader `piece` bytes at a time. */
static size_t read_ids(const char *text, size_t length, size_t piece, uint32_t ids[MOST_WORDS]) {
  fm_word_reader reader = {0};
  size_t count = 0;
  for (size_t first = 0; first < length; first += piece) {
    const char *next = text + first, *end = text + MIN(first + piece, length);
    for (fm_word_event event; (event = fm_word_read(&reader, &next, end));) {
      if (event == FM_WORD_CHANGED) assert_int_not_equal(ids[count - 1], reader.id);
      count += event == FM_WORD_BEGAN;
      assert_between(count, 1, MOST_WORDS);
      ids[count - 1] = reader.id;
    }
  }
  return count;
}

static void assert_words(const char *text, size_t length, const uint32_t *ids, size_t count) {
  static uint32_t read[MOST_WORDS];
  for (size_t piece = 1; piece <= 4; piece += 3) {
    assert_int_equal(read_ids(text, length, piece, read), count);
    assert_memory_equal(read, ids, count * sizeof *ids);
  }
  fm_words words = {0};
  FOR_EACH_BACKEND () {
    const fm_backend *backend;
    assert_ok(fm_backend_choose(&backend));
    assert_ok(fm_words_split(&words, backend, text, length));
    assert_int_equal(words.count, count);
    if (count) assert_memory_equal(words.ids.data, ids, count * sizeof *ids);
  }
  assert_ok(fm_words_place(&words, text, length));
  assert_int_equal(words.count, count);
  fm_words_free(&words);
}

TEST(the_vectors_hold) {
  json_t *vectors = json_load_file(TESTS_FOLDER "/word_vectors.json", 0, NULL), *row, *id;
  assert_int_equal(json_array_size(json_object_get(vectors, "texts")), 14);
  size_t i, j;
  json_array_foreach(json_object_get(vectors, "texts"), i, row) {
    uint32_t ids[64];
    json_array_foreach(json_object_get(row, "ids"), j, id) {
      ids[j] = (uint32_t)json_integer_value(id);
    }
    json_t *text = json_object_get(row, "text");
    assert_words(json_string_value(text), json_string_length(text), ids, j);
  }
  json_decref(vectors);
}

TEST(bytes_that_are_not_utf8_end_a_word) {
  static const char *const broken[] = {
      "\x80",         "\xC3",         "\xC1\xA1",         "\xE0\x81\xA1",     "\xE4\xB8",
      "\xED\xA0\x80", "\xF0\x9D\x90", "\xF0\x80\x81\xA1", "\xF4\x90\x80\x80", "\xFF"};
  static const char *const after[] = {"sea", "\xC3\xA9t\xC3\xA9"};
  static uint32_t wanted[MOST_WORDS], got[MOST_WORDS];
  for (size_t i = 0; i < COUNT_OF(broken) * COUNT_OF(after); i++) {
    char text[32];
    int length = snprintf(text, sizeof text, "on %s", after[i % 2]);
    assert_int_equal(read_ids(text, (size_t)length, 1, wanted), 2);
    length = snprintf(text, sizeof text, "on%s%s", broken[i / 2], after[i % 2]);
    assert_int_equal(read_ids(text, (size_t)length, 1, got), 2);
    assert_memory_equal(got, wanted, 2 * sizeof *got);
  }
}

TEST(a_place_takes_in_a_word_and_its_marks) {
  const char *text = "**Cafe\u0301**, \u4ECA\u5929x \u2100";
  const fm_word_place wanted[] = {{2, 8}, {12, 15}, {15, 18}, {18, 19}, {20, 23}, {20, 23}};
  fm_words words = {0};
  assert_ok(fm_words_place(&words, text, strlen(text)));
  assert_int_equal(words.count, COUNT_OF(wanted));
  assert_memory_equal(words.places.data, wanted, sizeof wanted);
  fm_words_free(&words);
}

TEST(edges_lie_outside_words) {
  const char *text = "We don't \u00E9te\u0301 'H2O' \u4ECA\u304B\u3099x";
  const size_t edges[] = {0, 2, 3, 8, 9, 15, 16, 17, 20, 21, 22, 25, 31, 32};
  for (size_t offset = 0, next = 0; offset <= strlen(text); offset++) {
    next += offset > edges[next];
    assert_int_equal(fm_word_edge_after(text, strlen(text), offset), edges[next]);
    assert_int_equal(fm_word_edge_before(text, strlen(text), offset),
                     edges[next - (offset < edges[next])]);
  }
}

TEST(a_folded_text_is_the_same_however_it_is_copied) {
  static const char *const copies[] = {
      "## Stra\u00DFe\n\n1. **Take** 42 m\u00B2.\n  10) Caf\u00E9 \u041C\u0438\u0440",
      "STRASSE\r\nTake \uFF14\uFF12\r\nm2.\r\nCafe\u0301\u200B \u043C\u0438\u0440\xFF"};
  const char wanted[] = "strassetake42m2cafe\u043C\u0438\u0440";
  for (size_t i = 0; i < COUNT_OF(copies); i++) {
    char folded[sizeof wanted] = "";
    assert_int_equal(fm_fold_text(copies[i], strlen(copies[i]), NULL, 0), sizeof wanted - 1);
    fm_fold_text(copies[i], strlen(copies[i]), folded, sizeof wanted - 2);
    assert_int_equal(strlen(folded), sizeof wanted - 2);
    fm_fold_text(copies[i], strlen(copies[i]), folded, sizeof folded);
    assert_string_equal(folded, wanted);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_vectors_hold),
      cmocka_unit_test(bytes_that_are_not_utf8_end_a_word),
      cmocka_unit_test(a_place_takes_in_a_word_and_its_marks),
      cmocka_unit_test(edges_lie_outside_words),
      cmocka_unit_test(a_folded_text_is_the_same_however_it_is_copied),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
