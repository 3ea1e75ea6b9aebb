/* The word splitter, against the format's vectors and its own slow reader. */
#include "support.h"
#include "units/edges.h"
#include "units/letters.h"
#include "units/tally.h"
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

/* Runs of one script or another, long enough to fill vectors and to cross the kernels' pieces. */
static size_t random_text(rng *random, char *text, size_t room) {
  static const uint32_t ranges[][2] = {
      {0, 0x80},        {'a', 26},       {'a', 27},        {0xA0, 0x160},     {0x300, 0x70},
      {0x430, 0x20},    {0x627, 1},      {0x644, 1},       {0x900, 0x80},     {0xE00, 0x60},
      {0x2000, 0x70},   {0x3000, 0x400}, {0x4E00, 0x100},  {0xAC00, 0x40},    {0xFDF0, 0x10},
      {0x1D400, 0x400}, {0x20000, 0x40}, {0xE0000, 0x200}, {0xE000, 0x102000}};
  size_t length = 0, end = rng_below(random, room - 4), longest = 1U << rng_below(random, 10);
  while (length < end) {
    const uint32_t *range = ranges[rng_below(random, rng_below(random, 2) ? 3 : COUNT_OF(ranges))];
    for (size_t left = 1 + rng_below(random, longest); left-- && length < end;)
      length += fm_char_write(range[0] + (uint32_t)rng_below(random, range[1]), text + length);
  }
  return length;
}

TEST(every_backend_splits_as_the_reader_does) {
  static uint32_t ids[MOST_WORDS];
  for (uint64_t seed = 0; seed < CASES(2000); seed++) {
    char built[3000];
    size_t length = random_text(&(rng){seed}, built, seed % 2 ? sizeof built : 100);
    char *text = memcpy(must_allocate(length, 1), built, length);
    assert_words(text, length, ids, read_ids(text, length, sizeof built, ids));
    free(text);
  }
}

static bool count_slowly(const char *text, size_t length, fm_trait_counts *counts) {
  fm_sort last = FM_PLAIN;
  fm_char each;
  for (size_t at = 0; at < length; at += each.length) {
    if (!(each = fm_char_at(text, at, length)).length) return false;
    fm_traits traits = fm_traits_of(each.code);
    fm_sort sort = fm_sort_in(traits) == FM_LATIN_TWIN ? FM_LATIN : fm_sort_in(traits);
    counts->borders += sort != last && !((FM_SET(sort) | FM_SET(last)) & ~FM_RESPELLABLE);
    last = sort;
    if (each.length == 1 || sort == FM_PLAIN) continue;
    counts->sorts[traits % COUNT_OF(counts->sorts)]++;
    counts->ascii_twins += traits / FM_ASCII_TWIN;
  }
  return true;
}

TEST(every_backend_checks_and_counts_characters) {
  static const uint8_t edges[] = {'a',  0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0,
                                  0xC1, 0xC2, 0xE0, 0xED, 0xF0, 0xF4, 0xF5, 0xFF};
  for (uint64_t seed = 0; seed < CASES(20000); seed++) {
    rng random = {seed};
    char text[2500];
    size_t length = random_text(&random, text, seed % 8 ? 140 : sizeof text);
    size_t at = length ? rng_below(&random, length) : 0;
    for (size_t left = rng_below(&random, 5); left-- && at < length;)
      text[at++] = (char)edges[rng_below(&random, COUNT_OF(edges))];
    length -= length && !rng_below(&random, 8);
    fm_trait_counts wanted = {0};
    bool valid = count_slowly(text, length, &wanted);
    FOR_EACH_BACKEND () {
      const fm_backend *backend;
      assert_ok(fm_backend_choose(&backend));
      fm_tally seen;
      assert_int_equal(fm_take_tally(backend, text, length, &seen) == FLIPMARK_OK, valid);
      if (valid) assert_memory_equal(&seen.traits, &wanted, sizeof wanted);
    }
  }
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
      cmocka_unit_test(every_backend_splits_as_the_reader_does),
      cmocka_unit_test(every_backend_checks_and_counts_characters),
      cmocka_unit_test(bytes_that_are_not_utf8_end_a_word),
      cmocka_unit_test(a_place_takes_in_a_word_and_its_marks),
      cmocka_unit_test(edges_lie_outside_words),
      cmocka_unit_test(a_folded_text_is_the_same_however_it_is_copied),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
