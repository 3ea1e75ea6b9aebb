/* Drawing under a word key. */
#include "full_scan.h"
#include "support.h"
#include "toy_vocabulary.h"

#include <jansson.h>

static flipmark_sampler *word_sampler(const flipmark_key *key,
                                      const flipmark_vocabulary *vocabulary,
                                      flipmark_sampler_options options) {
  options.vocabulary = vocabulary;
  options.warm_up_bits = 0;
  return new_sampler(key, options);
}

TEST(the_marked_vectors_are_drawn) {
  enum { WORDS = 20, STEPS = 60 };
  char words[WORDS][4];
  const char *spellings[WORDS + 1] = {[WORDS] = "go"};
  for (size_t i = 0; i < WORDS; i++)
    spellings[i] = memcpy(words[i], (char[]){' ', "bdfg"[i / 5], "aeiou"[i % 5], 0}, 4);
  flipmark_vocabulary *vocabulary = vocabulary_of(spellings, WORDS + 1);
  json_t *vectors = json_load_file(TESTS_FOLDER "/word_vectors.json", 0, NULL), *row;
  assert_int_equal(json_array_size(json_object_get(vectors, "marked")), 2);
  size_t index;
  FOR_EACH_BACKEND () json_array_foreach(json_object_get(vectors, "marked"), index, row) {
      flipmark_key *key = seeded_key(0, .scheme = json_string_value(json_object_get(row, "scheme")),
                                     .words = true, .context = 1);
      uint8_t secret[32];
      for (size_t i = 0; i < sizeof secret; i++) secret[i] = (uint8_t)i;
      key->secret = fm_secret_from_bytes(secret);
      flipmark_sampler *sampler = word_sampler(key, vocabulary, seeded_options(0));
      bool spent[WORDS + 1][WORDS] = {{false}};
      flipmark_token last = WORDS, token;
      assert_ok(flipmark_sampler_accept(sampler, last));
      for (size_t step = 0; step < STEPS; step++, last = token) {
        float values[WORDS];
        for (size_t i = 0; i < WORDS; i++)
          values[i] =
              spent[last][i] ? -INFINITY : -(float)((7 * (i / 5) + 3 * (i % 5) + step) % 11);
        flipmark_logits logits = dense(values, WORDS);
        assert_ok(flipmark_sampler_sample(sampler, &logits, &token));
        spent[last][token] = true;
      }
      size_t length;
      const char *text = flipmark_sampler_text(sampler, &length);
      assert_int_equal(length, json_string_length(json_object_get(row, "text")));
      assert_memory_equal(text, json_string_value(json_object_get(row, "text")), length);
      flipmark_sampler_free(sampler);
      flipmark_key_free(key);
    }
  json_decref(vectors);
  flipmark_vocabulary_free(vocabulary);
}

/* Two candidates share a pair, one changes a stem, and one has no pair. */
static const char *const SPELLINGS[] = {" a", " A", " b", "b", ",", " c", "go"};
enum {
  CHOICES = 5,
  REFUSED = 5,
  OPENING = 6,
  LENGTH = 4,
  CELLS = CHOICES * CHOICES * CHOICES * CHOICES
};
typedef enum { PLAINLY, ASKING_AGAIN, WITH_DRAFTS, BY_TOP_P, IN_SHORT_CALLS, WAYS } way;

static float logit_at(size_t step, size_t token) {
  return -0.2F * (float)((3 * token + 2 * step) % 5);
}

static flipmark_token draw_one(flipmark_sampler *sampler, size_t step, way how) {
  float values[CHOICES + 1];
  for (size_t i = 0; i < CHOICES; i++) values[i] = logit_at(step, i);
  values[REFUSED] = how == ASKING_AGAIN ? 0.5F : how == BY_TOP_P ? -1.5F : -INFINITY;
  flipmark_logits logits = dense(values, CHOICES + 1);
  flipmark_token token;
  for (size_t i = 0; how == WITH_DRAFTS && i < 3; i++)
    MUST(flipmark_sampler_sample(sampler, &logits, &token));
  if (how == WITH_DRAFTS) MUST(flipmark_sampler_rollback(sampler, 3));
  MUST(flipmark_sampler_choose(sampler, &logits, &token));
  if (how == ASKING_AGAIN) {
    values[REFUSED] = -INFINITY;
    MUST(flipmark_sampler_choose(sampler, &logits, &token));
  }
  MUST(flipmark_sampler_accept(sampler, token));
  return token;
}

static size_t draw_response(const flipmark_key *key, flipmark_sampler_options options, way how) {
  flipmark_token ids[LENGTH + 1] = {OPENING};
  flipmark_sampler *sampler = word_sampler(key, options.vocabulary, options);
  MUST(flipmark_sampler_accept(sampler, OPENING));
  size_t cell = 0;
  for (size_t step = 0; step < LENGTH; step++) {
    if (how == IN_SHORT_CALLS && step % 2) {
      MUST(flipmark_sampler_reset(sampler));
      MUST(flipmark_sampler_read_prompt(sampler, ids, step + 1));
    }
    ids[step + 1] = draw_one(sampler, step, how);
    assert_between(ids[step + 1], 0, CHOICES - 1);
    cell = cell * CHOICES + (size_t)ids[step + 1];
  }
  flipmark_sampler_free(sampler);
  return cell;
}

TEST(whole_responses_follow_their_exact_law_over_keys) {
  flipmark_vocabulary *vocabulary = vocabulary_of(SPELLINGS, COUNT_OF(SPELLINGS));
  flipmark_memory *memory;
  assert_ok(flipmark_memory_new(&memory));
  for (int pf = 0; pf < 2; pf++) {
    static double chances[CELLS], counts[CELLS];
    exact_run_chances(pf, logit_at, LENGTH, CHOICES, chances);
    flipmark_key *key = seeded_key(0, .scheme = pf ? "pf" : "gumbel", .words = true, .context = 1);
    for (way how = 0; how < WAYS; how++) {
      memset(counts, 0, sizeof counts);
      for (uint64_t seed = 0; seed < CASES(25000); seed++) {
        reseed_key(key, seed);
        flipmark_sampler_options options = seeded_options(seed);
        options.vocabulary = vocabulary;
        options.memory = memory;
        options.top_p = how == BY_TOP_P ? 0.92 : 1;
        counts[draw_response(key, options, how)]++;
      }
      assert_between(ln_p_of_fit(counts, chances, CELLS), LN_P_OF_A_MISFIT, 0);
    }
    flipmark_key_free(key);
  }
  flipmark_memory_free(memory);
  flipmark_vocabulary_free(vocabulary);
}

/* Too many near equals for clocks. The engine refuses every seventh, and asks again. */
TEST(a_flat_row_is_drawn_exactly_and_marked) {
  enum {
    WORDS = 700,
    LIKELY = 140,
    CLASSES = 5,
    STEPS = 3,
    FLAT_CELLS = CLASSES * CLASSES * CLASSES
  };
  flipmark_vocabulary *vocabulary = toy_vocabulary(WORDS, NULL, 0);
  flipmark_key *key = seeded_key(0, .words = true, .context = 1);
  float offered[WORDS], legal[LIKELY];
  double levels[LIKELY], each[LIKELY], by_class[CLASSES] = {0}, chances[FLAT_CELLS],
                                       counts[FLAT_CELLS] = {0};
  for (size_t i = 0; i < WORDS; i++) offered[i] = -0.3F * (float)(i % CLASSES);
  for (size_t i = 0; i < LIKELY; i++) levels[i] = legal[i] = i % 7 ? offered[i] : -INFINITY;
  exact_chances(true, levels, LIKELY, each);
  for (size_t i = 0; i < LIKELY; i++) by_class[i % CLASSES] += each[i];
  for (size_t cell = 0; cell < FLAT_CELLS; cell++)
    chances[cell] = by_class[cell % CLASSES] * by_class[cell / CLASSES % CLASSES] *
                    by_class[cell / CLASSES / CLASSES];
  const flipmark_logits first = dense(offered, LIKELY), second = dense(legal, LIKELY),
                        wide = dense(offered, WORDS);
  flipmark_token token;
  for (uint64_t seed = 0; seed < CASES(6000); seed++) {
    reseed_key(key, seed);
    flipmark_sampler *sampler = word_sampler(key, vocabulary, seeded_options(seed));
    size_t cell = 0;
    for (size_t step = 0; step < STEPS; step++) {
      assert_ok(flipmark_sampler_accept(sampler, 0)); /* So the same clocks run each time. */
      assert_ok(flipmark_sampler_choose(sampler, &first, &token));
      assert_ok(flipmark_sampler_sample(sampler, &second, &token));
      cell = cell * CLASSES + (size_t)token % CLASSES;
    }
    counts[cell]++;
    flipmark_sampler_free(sampler);
  }
  assert_between(ln_p_of_fit(counts, chances, FLAT_CELLS), LN_P_OF_A_MISFIT, 0);

  flipmark_sampler *sampler = word_sampler(key, vocabulary, seeded_options(1));
  for (size_t step = 0; step < 60; step++)
    assert_ok(flipmark_sampler_sample(sampler, &wide, &token));
  assert_between(receipt_of(sampler).log10_p, -INFINITY, -15);
  flipmark_sampler_free(sampler);
  flipmark_key_free(key);
  flipmark_vocabulary_free(vocabulary);
}

/* Pieces of words, of characters and of a script with no spaces, which are the likeliest tokens. */
static const char *const PIECES[] = {"s",
                                     "ing",
                                     ",",
                                     ".\n\n",
                                     " **",
                                     " 12",
                                     "\xD0",
                                     "\xBC",
                                     " \xD0\xBC\xD0\xB8",
                                     u8"\u5929",
                                     u8"\u6c14\u5f88",
                                     "<|pad|>"};

static void write_with_pieces(flipmark_sampler *sampler, uint64_t seed, size_t count) {
  float values[TOY_VOCABULARY];
  rng random = {seed};
  for (size_t step = 0; step < count; step++) {
    toy_logits(&random, 4, values);
    float *pieces = values + TOY_VOCABULARY - COUNT_OF(PIECES);
    for (size_t i = 0; i < COUNT_OF(PIECES); i++) pieces[i] += 5;
    size_t length;
    const char *text = flipmark_sampler_text(sampler, &length);
    pieces[6] = step + 1 < count ? pieces[6] : -INFINITY;
    pieces[7] = length && text[length - 1] == '\xD0' ? 100 : -INFINITY;
    flipmark_logits logits = dense(values, TOY_VOCABULARY);
    MUST(flipmark_sampler_sample(sampler, &logits, &(flipmark_token){0}));
  }
}

TEST(the_receipt_is_the_detector_s_verdict_on_the_text) {
  flipmark_vocabulary *vocabulary =
      toy_vocabulary(TOY_VOCABULARY - COUNT_OF(PIECES), PIECES, COUNT_OF(PIECES));
  for (uint64_t seed = 0; seed < 8; seed++) {
    flipmark_key *key =
        seeded_key(seed, .scheme = seed % 2 ? "pf" : "gumbel", .words = true, .variants = 4);
    flipmark_sampler_options options = seeded_options(seed);
    options.payload = 3;
    flipmark_sampler *sampler = word_sampler(key, vocabulary, options), *clone;
    write_with_pieces(sampler, seed, 100);
    assert_ok(flipmark_sampler_clone(sampler, &clone));
    write_with_pieces(sampler, 99, 30);
    assert_ok(flipmark_sampler_rollback(sampler, 30));
    write_with_pieces(sampler, 100, 100);
    write_with_pieces(clone, 100, 100);
    size_t length, clone_length;
    const char *text = flipmark_sampler_text(sampler, &length),
               *clone_text = flipmark_sampler_text(clone, &clone_length);
    assert_int_equal(length, clone_length);
    assert_memory_equal(text, clone_text, length);

    flipmark_detector *detector = new_detector(key, 0, false);
    const flipmark_result *result;
    assert_ok(flipmark_detect_text(detector, text, length, &result));
    assert_between(result->log10_p, -INFINITY, -30);
    assert_int_equal(result->payload, 3);
    if (!result->cleaned) assert_near(receipt_of(sampler).log10_p, result->log10_p, 1e-9);
    assert_between(receipt_of(sampler).log10_p, result->log10_p - 1e-9, -30);
    flipmark_detector_free(detector);
    flipmark_sampler_free(sampler);
    flipmark_sampler_free(clone);
    flipmark_key_free(key);
  }
  flipmark_vocabulary_free(vocabulary);
}

TEST(a_word_key_needs_a_vocabulary_and_a_plain_race) {
  flipmark_key *key = seeded_key(1, .words = true), *other;
  flipmark_sampler *sampler;
  assert_int_equal(key->info.context, 2);
  assert_refused(ARGUMENT, flipmark_sampler_new(key, NULL, &sampler), "vocabulary");
  flipmark_key_options options = {.size = sizeof options, .scheme = "green-red", .words = true};
  assert_refused(ARGUMENT, flipmark_key_generate(&options, &other), "pf or gumbel");
  options = (flipmark_key_options){.size = sizeof options, .undetectable = true, .words = true};
  assert_refused(ARGUMENT, flipmark_key_generate(&options, &other), "undetectable");
  flipmark_key_free(key);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_marked_vectors_are_drawn),
      cmocka_unit_test(whole_responses_follow_their_exact_law_over_keys),
      cmocka_unit_test(a_flat_row_is_drawn_exactly_and_marked),
      cmocka_unit_test(the_receipt_is_the_detector_s_verdict_on_the_text),
      cmocka_unit_test(a_word_key_needs_a_vocabulary_and_a_plain_race),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
