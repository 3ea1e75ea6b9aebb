/* In a long text with a few odd characters, only the stretches around them are read again. */
#include "cleaning.h"
#include "detect/overlap.h"
#include "detect/revise.h"
#include "detect/splice.h"

#include <math.h>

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

TEST(only_a_trace_of_a_mark_has_the_cleaned_form_tested) {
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

/* Its words repeat, so the edits change which of two runs comes first. */
TEST(a_marked_text_scores_as_its_clean_form_does_and_is_encoded_no_more_often) {
  static flipmark_token ids[WORDS];
  static char text[ROOM], clean[ROOM];
  for (uint64_t seed = 1; seed <= 4; seed++) {
    flipmark_key *key = seeded_key(seed, .scheme = seed % 2 ? "pf" : "green-red");
    flipmark_detector *detector = new_detector(NULL, 0, false);
    size_t encoded = 0;
    assert_ok(flipmark_detector_add_key(
        detector, key, &(flipmark_tokenizer){sizeof(flipmark_tokenizer), &encoded, encode_words}));
    random_ids(&(rng){seed}, 8, ids, WORDS);
    toy_response(key, seeded_options(seed), ids + MARKED_START - 1000, 2000);
    size_t length = spell(ids, text), clean_length = 0;
    for (size_t i = 0; i < length; i++)
      if ((unsigned char)text[i] < 0x80) clean[clean_length++] = text[i];

    const flipmark_result *result;
    encoded = 0;
    assert_ok(flipmark_detect_text(detector, clean, clean_length, &result));
    const flipmark_result wanted = *result;
    const size_t clean_encoded = encoded;
    assert_ok(flipmark_detect_text(detector, text, length, &result));
    assert_true(result->cleaned && result->scored == wanted.scored);
    assert_near(result->score, wanted.score, 1e-7);
    assert_near(result->log10_p, wanted.log10_p + log10(2), 1e-7);
    assert_between((double)encoded / (double)clean_encoded, 2, 2.1);
    flipmark_detector_free(detector);
    flipmark_key_free(key);
  }
}

/* Where a token ends depends on all that came before it, so few stretches can be joined. */
static const char *encode_sevens(void *self, const char *text, size_t length, bool with_ends,
                                 flipmark_tokens *out) {
  static flipmark_token ids[ROOM];
  static uint32_t ends[ROOM];
  (void)self;
  *out = (flipmark_tokens){ids, with_ends ? ends : NULL, (length + 6) / 7};
  for (size_t i = 0; i < out->count; i++) {
    ids[i] = (unsigned char)text[7 * i];
    ends[i] = (uint32_t)MIN(7 * i + 7, length);
  }
  return NULL;
}

TEST(spliced_tokens_are_those_of_the_whole_form) {
  static flipmark_token ids[WORDS];
  static char text[ROOM];
  size_t encoded = 0;
  const flipmark_tokenizer tokenizers[] = {{sizeof(flipmark_tokenizer), &encoded, encode_words},
                                           {sizeof(flipmark_tokenizer), NULL, encode_sevens}};
  fm_splicer splicer = {0};
  fm_passes passes = {0};
  for (uint64_t seed = 0; seed < 8; seed++) {
    random_ids(&(rng){seed}, TOY_VOCABULARY, ids, WORDS);
    /* The last odd character is in the last word, and the first is in the first or farther on. */
    size_t start = 4 * (1999 - seed / 2 * 30), length = spell(ids, text) - start;
    assert_ok(fm_passes_make(&passes, chosen_backend(), text + start, length, false));
    const flipmark_tokenizer *tokenizer = &tokenizers[seed % 2];
    flipmark_tokens spliced, whole;
    fm_splicer_forget(&splicer);
    assert_ok(fm_splicer_encode(&splicer, tokenizer, &passes, 1, true, &spliced));
    assert_int_equal(splicer.spliced.pass != NULL, seed % 2 == 0);
    tokenizer->encode(tokenizer->self, passes.forms[1].text, passes.forms[1].length, true, &whole);
    assert_int_equal(spliced.count, whole.count);
    assert_memory_equal(spliced.ids, whole.ids, whole.count * sizeof *whole.ids);
    assert_memory_equal(spliced.ends, whole.ends, whole.count * sizeof *whole.ends);
  }
  fm_passes_free(&passes);
  fm_splicer_free(&splicer);
}

TEST(two_forms_are_matched_again_after_a_passage_that_shares_nothing) {
  enum { BEFORE = 500, DISGUISED = 1500, CLEANED = 300, AFTER = 9000 };
  static flipmark_token old[BEFORE + DISGUISED + AFTER], new[BEFORE + CLEANED + AFTER];
  random_ids(&(rng){1}, 1 << 20, old, COUNT_OF(old));
  random_ids(&(rng){2}, 1 << 20, new, COUNT_OF(new));
  memcpy(new, old, BEFORE * sizeof *old);
  memcpy(new + BEFORE + CLEANED, old + BEFORE + DISGUISED, AFTER * sizeof *old);
  fm_overlap both = {old, new, COUNT_OF(old), COUNT_OF(new), 0, 0, 0};
  assert_true(fm_overlap_next(&both) && !both.new_start && both.length == BEFORE);
  assert_true(fm_overlap_next(&both) && both.old_start == BEFORE + DISGUISED);
  assert_true(both.new_start == BEFORE + CLEANED && both.length == AFTER);
  assert_false(fm_overlap_next(&both));
}

/* With so few ids, most runs that an edit makes or unmakes come elsewhere too. */
TEST(revised_repeats_are_those_of_a_fresh_search) {
  static flipmark_token old_ids[WORDS], ids[2 * WORDS];
  fm_key_test old = {.backend = chosen_backend()}, fresh = old, revised = old;
  revised.other_form = &old;
  for (uint64_t seed = 1; seed <= 12; seed++) {
    flipmark_key *key = seeded_key(seed, .scheme = "pf", .context = 2 + seed % 6);
    rng random = {seed};
    size_t vocabulary = seed % 6 < 2 ? 30 : 7, count = 0;
    random_ids(&random, vocabulary, old_ids, WORDS);
    for (size_t i = 0; i < WORDS; i++) {
      bool is_edited = i % 5000 == 0 || i == WORDS - 1 || !rng_below(&random, 8000);
      if (!is_edited) ids[count++] = old_ids[i];
      for (size_t added = is_edited ? rng_below(&random, 4) : 0; added--;)
        ids[count++] = (flipmark_token)rng_below(&random, vocabulary);
    }
    fm_key_test_set_text(&old, old_ids, WORDS);
    fm_key_test_set_text(&fresh, ids, count);
    fm_key_test_set_text(&revised, ids, count);
    assert_ok(fm_key_test_set_key(&old, key));
    assert_ok(fm_key_test_set_key(&fresh, key));
    assert_ok(fm_buffer_reserve(&revised.firsts, sizeof ids));
    fm_runs runs = {ids, count, 3 + seed % 6, true, seed, NULL, old.backend};
    bool is_done;
    assert_ok(fm_revise_repeats(&revised, &runs, &is_done));
    assert_true(is_done && revised.distinct == fresh.distinct);
    assert_memory_equal(revised.firsts.data, fresh.firsts.data, fresh.distinct * sizeof(uint32_t));
    flipmark_key_free(key);
  }
  fm_key_test_free(&old);
  fm_key_test_free(&fresh);
  fm_key_test_free(&revised);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_a_trace_of_a_mark_has_the_cleaned_form_tested),
      cmocka_unit_test(a_marked_text_scores_as_its_clean_form_does_and_is_encoded_no_more_often),
      cmocka_unit_test(spliced_tokens_are_those_of_the_whole_form),
      cmocka_unit_test(two_forms_are_matched_again_after_a_passage_that_shares_nothing),
      cmocka_unit_test(revised_repeats_are_those_of_a_fresh_search),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
