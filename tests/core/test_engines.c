/* Other engines' marks. tests/engines runs the engines themselves; these values came from them. */
#include "stats/blend.h"
#include "stats/tails.h"
#include "support.h"

#include <stdio.h>

/* These files must open in every release. The count and score are the engine's, of known_ids. */
static const struct {
  const char *file;
  size_t scored;
  double score;
} known[] = {
    {"format = 1\nscheme = vllm-gumbel\ncontext = 4\nid = be6d40c529862968\n"
     "secret = 000000000000002a\n",
     500, 527.5692597362096},
    {"format = 1\nscheme = vllm-dual-gumbel\ncontext = 6\nmix = 0.1\nid = 696e2e99bc61b0fe\n"
     "secret = 0083fc6a8fb9d18cdba381ce1fb887ad\n",
     500, 548.7198136378798},
    {"format = 1\nscheme = sglang-gumbel\ncontext = 4\nid = 239f33e675f19cc7\n"
     "secret = 0123456789abcdef\n",
     496, 522.6132034726412},
    {"format = 1\nscheme = sglang-dual-gumbel\ncontext = 3\nmix = 0.3\nid = 0095dcfb017c4eed\n"
     "secret = 0123456789abcdef00000000fedcba98\n",
     497, 476.04140434147723},
    {"format = 1\nscheme = sglang-synthid\ncontext = 2\nhistory = 20\nid = 62f9e7fafa16b7b9\n"
     "secret = 691d5bfbfaae98160000000000000003ffffffffffffffff"
     "4000000000000000000000000000028e0000000000000190\n",
     498, 1223},
    {"format = 1\nscheme = transformers-synthid\ncontext = 2\nhistory = 20\ntable-size = 65536\n"
     "id = fbdc67ba626bdfbf\nsecret = 00000000000000070000000000000003ffffffffffffffff"
     "4000000000000000000000000000028e0000000000000190\n",
     498, 1241},
};
enum { VLLM, VLLM_DUAL, SGLANG, SGLANG_DUAL, HASHED, TABLE, KNOWN_IDS = 500 };

static void known_ids(flipmark_token ids[KNOWN_IDS]) {
  for (int64_t i = 0; i < KNOWN_IDS; i++)
    ids[i] = (flipmark_token)((i * i * 7919 + i / 50) % 211 * 70001);
}

static flipmark_key *known_key(size_t kind) {
  flipmark_key *key;
  assert_ok(flipmark_key_parse(known[kind].file, strlen(known[kind].file), &key));
  return key;
}

/* A key of that kind with a random secret, context 4, and for SynthID 30 layers and table 0. */
static flipmark_key *random_key(size_t kind, rng *random) {
  static const char *const names[] = {"vllm-gumbel",    "vllm-dual-gumbel",
                                      "sglang-gumbel",  "sglang-dual-gumbel",
                                      "sglang-synthid", "transformers-synthid"};
  uint64_t secret[31];
  for (size_t i = 0; i < COUNT_OF(secret); i++) secret[i] = rng_next(random);
  if (kind == TABLE) secret[0] = 0;
  bool is_dual = kind == VLLM_DUAL || kind == SGLANG_DUAL, has_layers = kind >= HASHED;
  flipmark_engine_mark mark = {sizeof mark,
                               secret,
                               has_layers ? 31 : 1 + is_dual,
                               is_dual ? 0.1 : 0,
                               has_layers ? 1024 : 0,
                               kind == TABLE ? 4096 : 0,
                               0};
  flipmark_key_options options = {.size = sizeof options, .scheme = names[kind], .context = 4};
  flipmark_key *key;
  assert_ok(flipmark_key_import(&options, &mark, &key));
  return key;
}

/* Its pointers are no longer valid. */
static flipmark_result result_of(const flipmark_key *key, bool whole, const flipmark_token *ids,
                                 size_t count) {
  flipmark_detector *detector = new_detector(key, 0, whole);
  flipmark_result result = *detect(detector, ids, count);
  flipmark_detector_free(detector);
  return result;
}

TEST(known_files_open_and_score_as_their_engines_do) {
  flipmark_token ids[KNOWN_IDS];
  known_ids(ids);
  for (size_t kind = 0; kind < COUNT_OF(known); kind++) {
    flipmark_key *key = known_key(kind);
    char text[FLIPMARK_KEY_TEXT_SIZE];
    flipmark_key_export(key, text);
    assert_string_equal(text, known[kind].file);
    FOR_EACH_BACKEND () {
      flipmark_result result = result_of(key, true, ids, KNOWN_IDS);
      assert_int_equal(result.scored, known[kind].scored);
      assert_near(result.score, known[kind].score, 1e-9);
      for (size_t count = 0; count < 16; count++) {
        assert_int_equal(result_of(key, false, ids, count).verdict, FLIPMARK_TOO_SHORT);
        assert_int_equal(result_of(key, true, ids, count).verdict, FLIPMARK_TOO_SHORT);
      }
    }
    flipmark_key_free(key);
  }
}

/* From the tests of vLLM and SGLang, for the context 1 2 3 4. */
TEST(the_noise_is_what_the_engines_publish) {
  const struct {
    size_t kind;
    flipmark_token token;
    double uniform;
  } cases[] = {{VLLM, 7, (float)((1661833 + 1) / (0x1p24 + 1))},
               {VLLM, 8, (float)((10571167 + 1) / (0x1p24 + 1))},
               {SGLANG, 0, 1293512163.5 / 0x1p32},
               {SGLANG, 1, 858402549.5 / 0x1p32},
               {SGLANG, 17, 2305555132.5 / 0x1p32}};
  FOR_EACH_BACKEND ()
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
      flipmark_key *key = known_key(cases[i].kind);
      flipmark_token ids[] = {1, 2, 3, 4, cases[i].token};
      assert_near(result_of(key, false, ids, 5).score, -log1p(-cases[i].uniform), 1e-12);
      flipmark_key_free(key);
    }
}

TEST(any_changed_digit_is_caught_and_not_quoted) {
  for (size_t kind = 0; kind < COUNT_OF(known); kind++) {
    char text[FLIPMARK_KEY_TEXT_SIZE], start[9];
    size_t length = (size_t)snprintf(text, sizeof text, "%s", known[kind].file);
    snprintf(start, sizeof start, "%s", text + length - 9);
    flipmark_key *key;
    for (size_t i = 0; i < length; i++) {
      if (text[i] < '0' || text[i] > '9') continue;
      text[i] ^= 1;
      assert_refused(KEY, flipmark_key_parse(text, length, &key), "");
      assert_null(strstr(flipmark_last_error(), start));
      text[i] ^= 1;
    }
    for (size_t kept = 0; kept < length - 1; kept++)
      assert_refused(KEY, flipmark_key_parse(text, kept, &key), "");
  }
}

TEST(these_keys_are_for_detection_only) {
  for (size_t kind = 0; kind < COUNT_OF(known); kind++) {
    flipmark_key *key = known_key(kind), *made;
    flipmark_sampler *sampler;
    assert_refused(ARGUMENT, flipmark_sampler_new(key, NULL, &sampler), "for detection only");
    flipmark_key_options options = {
        .size = sizeof options, .scheme = key->info.scheme, .context = 4};
    assert_refused(ARGUMENT, flipmark_key_generate(&options, &made), "'flipmark import'");
    uint64_t secret[FM_MOST_WORDS + 1] = {1};
    flipmark_engine_mark mark = {sizeof mark,
                                 secret,
                                 COUNT_OF(secret),
                                 0,
                                 key->imported.history,
                                 key->imported.table_size,
                                 0};
    assert_refused(ARGUMENT, flipmark_key_import(&options, &mark, &made), "has 66 numbers");
    options.scheme = "pf";
    assert_refused(ARGUMENT, flipmark_key_import(&options, &mark, &made), "flipmark's own");
    flipmark_key_free(key);
  }
}

/* The values are sums of the negative binomial series, in mpmath. */
TEST(the_dual_tail_is_exact) {
  static const struct {
    size_t count;
    double sum, weight, ln_p;
  } cases[] = {
      {1, 0.05, 0.1, -0.01167987489597581},       {2, 0.1, 0.02, -0.0021568561416070073},
      {2, 10.485, 0.7, -11.18667012779647},       {5, 8.354, 0.1, -2.724271796652949},
      {16, 18, 0.02, -1.2605417387791626},        {40, 39.937, 0.7, -0.7182223300555303},
      {1500, 1383.81, 0.1, -0.00033441149789082}, {1500, 3049.193, 0.02, -505.7647573344737}};
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    assert_near(fm_ln_blend_tail(cases[i].count, cases[i].sum, cases[i].weight), cases[i].ln_p,
                1e-6);
  /* With weights of 1 and of 1/2 it is a Gamma tail. */
  rng random = {1};
  for (int i = 0; i < CASES(4000); i++) {
    size_t count = (size_t)exp2(24 * rng_uniform(&random));
    double n = (double)count,
           sum = n * exp(i % 2 ? 3 * rng_normal(&random) : 3 * rng_normal(&random) / sqrt(n));
    double one = fm_ln_gamma_tail(count, sum), two = fm_ln_gamma_tail(2 * count, 2 * sum);
    assert_near(fm_ln_blend_tail(count, sum, 1), one, 2e-6 - 1e-9 * one);
    assert_near(fm_ln_blend_tail(count, sum, 0.5), two, 2e-6 - 1e-9 * two);
  }
}

/* SGLang hashes these two contexts alike, and its detector counts the token after them twice. */
TEST(shared_noise_is_evidence_once) {
  const flipmark_token ids[] = {799, 875, 451, 43, 9, 595, 790, 131, 62, 9};
  flipmark_key *key = known_key(SGLANG);
  FOR_EACH_BACKEND () {
    double echo = result_of(key, true, ids, 5).score;
    flipmark_result once = result_of(key, true, ids, 9), plain = result_of(key, true, ids, 10);
    assert_int_equal(plain.scored, 6);
    assert_near(plain.score, once.score + echo, 1e-12);
    assert_near(plain.log10_p, once.log10_p, 0);
    assert_int_equal(result_of(key, false, ids, 10).scored, 5);
  }
  flipmark_key_free(key);
}

/* Each token is the better of two, by the score that the key gives it. */
static void write_marked(const flipmark_key *key, rng *random, flipmark_token *ids, size_t count) {
  flipmark_detector *detector = new_detector(key, 0, false);
  random_ids(random, TOY_VOCABULARY, ids, count);
  for (size_t i = 4; i < count; i++) {
    flipmark_token first = ids[i];
    double score = detect(detector, ids + i - 4, 5)->score;
    ids[i] = (flipmark_token)rng_below(random, TOY_VOCABULARY);
    if (detect(detector, ids + i - 4, 5)->score < score) ids[i] = first;
  }
  flipmark_detector_free(detector);
}

TEST(every_back_end_finds_a_passage_alike) {
  enum { COUNT = 2000, START = 700, LENGTH = 600 };
  flipmark_token ids[COUNT];
  rng random = {2};
  for (size_t kind = 0; kind < COUNT_OF(known); kind++) {
    flipmark_key *key = random_key(kind, &random);
    random_ids(&random, TOY_VOCABULARY, ids, COUNT);
    write_marked(key, &random, ids + START, LENGTH);
    double log10_p = result_of(key, false, ids, COUNT).log10_p;
    FOR_EACH_BACKEND () {
      flipmark_detector *detector = new_detector(key, 0, false);
      const flipmark_result *result = detect(detector, ids, COUNT);
      assert_int_equal(result->span_count, 1);
      assert_near(result->log10_p, log10_p, 1e-9);
      assert_between(result->spans[0].log10_p, log10_p - 1e-9, -6);
      assert_near(result->spans[0].start, START, 100);
      assert_near(result->spans[0].end, START + LENGTH, 100);
      flipmark_detector_free(detector);
    }
    flipmark_key_free(key);
  }
}

/* Of 1,000 keys, an exact test gives over 22 a p <= 0.01 once in 4,000 runs. */
enum { KEYS = CASES(1000), MOST_FLAGGED = 22 };

TEST(prose_and_loops_are_calibrated_over_keys) {
  enum { COUNT = 400 };
  flipmark_token texts[2][COUNT];
  rng random = {3};
  prose_ids(&random, texts[0], COUNT);
  for (size_t i = 0; i < COUNT; i++) texts[1][i] = texts[0][i % 25];
  for (size_t kind = 0; kind < COUNT_OF(known); kind++) {
    int flagged[4] = {0};
    for (int trial = 0; trial < KEYS; trial++) {
      flipmark_key *key = random_key(kind, &random);
      for (int i = 0; i < 4; i++)
        flagged[i] += result_of(key, i % 2, texts[i / 2], COUNT).p_value <= 0.01;
      flipmark_key_free(key);
    }
    for (int i = 0; i < 4; i++) assert_between(flagged[i], 0, MOST_FLAGGED);
  }
}

/* In a count, the bits lean together. In the last text, the engine scores a loop again once it has
 * forgotten it. The binomial tail of the engine's own score flags too many keys for each. */
TEST(synthid_is_calibrated_where_its_bits_are_not_independent) {
  enum { COUNT = 8000 };
  const struct {
    size_t kind, step, period;
  } cases[] = {{HASHED, 7, COUNT}, {TABLE, 256, COUNT}, {HASHED, 1, 1100}};
  static flipmark_token ids[COUNT];
  rng random = {4};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    for (size_t j = 0; j < COUNT; j++)
      ids[j] = (flipmark_token)(j % cases[i].period * cases[i].step);
    int flagged = 0, by_binomial = 0;
    for (int trial = 0; trial < KEYS; trial++) {
      flipmark_key *key = random_key(cases[i].kind, &random);
      flipmark_result plain = result_of(key, true, ids, COUNT);
      flagged += plain.p_value <= 0.01;
      by_binomial += fm_ln_binomial_tail(30 * plain.scored, (size_t)plain.score, 0.5) <= log(0.01);
      flipmark_key_free(key);
    }
    assert_between(flagged, 0, MOST_FLAGGED);
    assert_true(KEYS < 1000 || by_binomial > MOST_FLAGGED);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(known_files_open_and_score_as_their_engines_do),
      cmocka_unit_test(the_noise_is_what_the_engines_publish),
      cmocka_unit_test(any_changed_digit_is_caught_and_not_quoted),
      cmocka_unit_test(these_keys_are_for_detection_only),
      cmocka_unit_test(the_dual_tail_is_exact),
      cmocka_unit_test(shared_noise_is_evidence_once),
      cmocka_unit_test(every_back_end_finds_a_passage_alike),
      cmocka_unit_test(prose_and_loops_are_calibrated_over_keys),
      cmocka_unit_test(synthid_is_calibrated_where_its_bits_are_not_independent),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
