/* Drawing under a key that signs. A hash stands in for Ed25519, which the core never sees. */
#include "full_scan.h"
#include "layers.h"
#include "sample/index.h"
#include "support.h"
#include "toy_vocabulary.h"
#include "units/unicode.h"

static flipmark_status copy_seed(const uint8_t seed[32], uint8_t public_key[32]) {
  memcpy(public_key, seed, 32);
  return FLIPMARK_OK;
}

static void hash_text(const char *text, size_t length, uint8_t signature[FLIPMARK_SIGNATURE_SIZE]) {
  rng random = {1};
  for (size_t i = 0; i < length; i++) random.state = fm_hash_step(random.state, (uint8_t)text[i]);
  for (size_t i = 0; i < FLIPMARK_SIGNATURE_SIZE; i++) signature[i] = (uint8_t)rng_next(&random);
  signature[FLIPMARK_SIGNATURE_SIZE - 1] %= 16;
}

static flipmark_status sign(const uint8_t seed[32], const char *text, size_t length,
                            uint8_t signature[FLIPMARK_SIGNATURE_SIZE]) {
  (void)seed;
  hash_text(text, length, signature);
  return FLIPMARK_OK;
}

static const flipmark_signer SIGNER = {copy_seed, sign};

static flipmark_key *signing_key(uint64_t seed, const char *scheme) {
  flipmark_key *key = seeded_key(seed, .scheme = scheme, .signer = &SIGNER);
  uint8_t bytes[32];
  flipmark_key_derive_tag_secret(key, bytes);
  key->public_key = fm_secret_from_bytes(bytes);
  MUST(fm_key_complete(key));
  return key;
}

/* Two candidates share a pair, one changes a stem, and one has no pair. Then come pieces of
 * characters and of a script with no spaces, and the markers of reasoning. */
static const char *const OTHERS[] = {" a",
                                     " A",
                                     " b",
                                     "b",
                                     ",",
                                     " c",
                                     "\xD0",
                                     "\xBC",
                                     u8"\u5929",
                                     u8"\u2105",
                                     u8"\u6c14\u5f88",
                                     "<|pad|>",
                                     "<think>",
                                     "</think>"};
enum { WORDS = 40, CHOICES = 5, REFUSED = WORDS + CHOICES, THINK = WORDS + 12, ALL = THINK + 2 };
enum { LENGTH = 4, CELLS = CHOICES * CHOICES * CHOICES * CHOICES };

static flipmark_vocabulary *vocabulary;

static flipmark_sampler *signing_sampler(const flipmark_key *key, uint64_t seed) {
  flipmark_sampler_options options = seeded_options(seed);
  options.vocabulary = vocabulary;
  options.signer = &SIGNER;
  return new_sampler(key, options);
}

/* Draws evenly from the first `choices` tokens. */
static void write_tokens(flipmark_sampler *sampler, size_t choices, size_t count) {
  const float values[ALL] = {0};
  const flipmark_logits logits = dense(values, choices);
  while (count--) MUST(flipmark_sampler_sample(sampler, &logits, &(flipmark_token){0}));
}

typedef enum { PLAINLY, ASKING_AGAIN, WITH_DRAFTS, WAYS } way;

static float logit_at(size_t step, size_t choice) {
  return -0.2F * (float)((3 * choice + 2 * step) % 5);
}

static size_t draw_one(flipmark_sampler *sampler, size_t step, way how) {
  float values[REFUSED + 1];
  for (size_t i = 0; i < REFUSED; i++)
    values[i] = i < WORDS ? -INFINITY : logit_at(step, i - WORDS);
  values[REFUSED] = how == ASKING_AGAIN ? 0.5F : -INFINITY;
  const flipmark_logits logits = dense(values, REFUSED + 1);
  flipmark_token token;
  if (how == WITH_DRAFTS && step % 2) {
    for (size_t i = 0; i < 2; i++) MUST(flipmark_sampler_sample(sampler, &logits, &token));
    MUST(flipmark_sampler_rollback(sampler, 2));
  }
  if (how == ASKING_AGAIN) MUST(flipmark_sampler_choose(sampler, &logits, &token));
  values[REFUSED] = -INFINITY;
  MUST(flipmark_sampler_sample(sampler, &logits, &token));
  return (size_t)token - WORDS;
}

/* Runs of four tokens are counted all along responses that send many signatures, so they fall on
 * greetings, on the ends of symbols and on bytes that are taken back. */
TEST(runs_of_tokens_follow_their_exact_law_while_signatures_are_sent) {
  for (int pf = 0; pf < 2; pf++) {
    static double chances[CELLS], counts[CELLS];
    exact_run_chances(pf, logit_at, LENGTH, CHOICES, chances);
    for (way how = 0; how < WAYS; how++) {
      memset(counts, 0, sizeof counts);
      for (uint64_t seed = 0; seed < CASES(20); seed++) {
        flipmark_key *key = signing_key(seed, pf ? "pf" : "gumbel");
        flipmark_sampler *sampler = signing_sampler(key, seed);
        for (size_t run = 0; run < 750; run++) {
          size_t cell = 0;
          write_tokens(sampler, WORDS, 1);
          for (size_t step = 0; step < LENGTH; step++)
            cell = cell * CHOICES + draw_one(sampler, step, how);
          counts[cell]++;
        }
        assert_between(receipt_of(sampler).signatures, 1, INFINITY);
        flipmark_sampler_free(sampler);
        flipmark_key_free(key);
      }
      assert_between(ln_p_of_fit(counts, chances, CELLS), LN_P_OF_A_MISFIT, 0);
    }
  }
}

typedef struct {
  const char *text;
  size_t links, first_start;
} reading;

static flipmark_status count_link(void *self, size_t start, size_t end,
                                  const uint8_t signature[FLIPMARK_SIGNATURE_SIZE],
                                  bool *is_valid) {
  reading *found = self;
  uint8_t expected[FLIPMARK_SIGNATURE_SIZE];
  hash_text(found->text + start, end - start, expected);
  *is_valid = memcmp(expected, signature, sizeof expected) == 0;
  if (*is_valid && !found->links++) found->first_start = start;
  return FLIPMARK_OK;
}

/* Reads the visible text, with its broken bytes replaced, as an engine would hand it out. */
static reading read_response(const flipmark_key *key, const flipmark_sampler *sampler) {
  size_t length;
  const char *written = flipmark_sampler_text(sampler, &length);
  char *text = memcpy(must_allocate(length + 1, 1), written, length);
  for (size_t at = 0; at < length; at += fm_char_at(text, at, length).length)
    if (!fm_char_at(text, at, length).length) text[at] = '?';
  reading found = {.text = text};
  flipmark_layer_search search = {key,        text,   length, &(flipmark_detector_options){0},
                                  count_link, &found, 0};
  assert_ok(flipmark_layer_find_carriers(&search));
  free(text);
  found.text = NULL;
  return found;
}

TEST(the_receipt_counts_what_a_reader_finds_at_every_length) {
  FOR_EACH_BACKEND () {
    flipmark_key *key = signing_key(backend_, "gumbel");
    flipmark_sampler *sampler = signing_sampler(key, backend_);
    for (size_t whole = 0, tokens = 0; whole < 4; tokens++) {
      assert_between(tokens, 0, 4000);
      write_tokens(sampler, THINK, 1);
      flipmark_receipt receipt = receipt_of(sampler);
      assert_int_equal(receipt.verdict == FLIPMARK_MARKED, receipt.signatures > 0);
      if (receipt.signatures != whole || receipt.signature_sent > 0.98)
        assert_int_equal(read_response(key, sampler).links, receipt.signatures);
      whole = receipt.signatures;
    }
    flipmark_sampler_free(sampler);
    flipmark_key_free(key);
  }
}

TEST(rolling_back_and_cloning_change_nothing) {
  flipmark_key *key = signing_key(1, "pf");
  flipmark_sampler *plain = signing_sampler(key, 1), *other = signing_sampler(key, 1), *clone;
  for (size_t round = 0; round < 30; round++) {
    size_t drafts = 1 + round * round / 4;
    write_tokens(plain, THINK, 30);
    write_tokens(other, WORDS, drafts);
    assert_ok(flipmark_sampler_rollback(other, drafts));
    assert_ok(flipmark_sampler_clone(other, &clone));
    flipmark_sampler_free(other);
    write_tokens(other = clone, THINK, 30);
  }
  size_t count;
  const flipmark_token *tokens = flipmark_sampler_tokens(plain, &count);
  assert_memory_equal(tokens, flipmark_sampler_tokens(other, &count), count * sizeof *tokens);
  assert_between(receipt_of(other).signatures, 1, INFINITY);
  assert_int_equal(read_response(key, other).links, receipt_of(other).signatures);
  flipmark_sampler_free(plain);
  flipmark_sampler_free(other);
  flipmark_key_free(key);
}

TEST(hidden_reasoning_is_never_signed) {
  flipmark_key *key = signing_key(2, "gumbel");
  flipmark_sampler *sampler = signing_sampler(key, 2);
  write_tokens(sampler, WORDS, 500);
  assert_int_equal(receipt_of(sampler).verdict, FLIPMARK_MARKED);
  assert_ok(flipmark_sampler_accept(sampler, THINK + 1));
  assert_int_equal(receipt_of(sampler).signatures, 0);
  write_tokens(sampler, WORDS, 500);
  reading found = read_response(key, sampler);
  assert_between(found.links, 1, INFINITY);
  assert_int_equal(found.links, receipt_of(sampler).signatures);
  assert_int_equal(found.first_start, 1);
  flipmark_sampler_free(sampler);
  flipmark_key_free(key);
}

TEST(a_response_that_is_continued_signs_nothing_of_its_prompt) {
  flipmark_key *key = signing_key(3, "gumbel");
  flipmark_sampler_options options = seeded_options(3);
  options.vocabulary = vocabulary;
  options.signer = &SIGNER;
  assert_ok(flipmark_memory_new(&options.memory));
  flipmark_sampler *first = new_sampler(key, options), *second = new_sampler(key, options);
  write_tokens(first, WORDS, 40);
  size_t count, inherited;
  const flipmark_token *tokens = flipmark_sampler_tokens(first, &count);
  assert_ok(flipmark_sampler_read_prompt(second, tokens, count));
  flipmark_sampler_text(second, &inherited);
  assert_between(inherited, 4 * count, INFINITY);
  write_tokens(second, WORDS, 500);
  assert_int_equal(read_response(key, second).first_start, inherited + 1);
  flipmark_sampler_free(first);
  flipmark_sampler_free(second);
  flipmark_memory_free(options.memory);
  flipmark_key_free(key);
}

TEST(only_the_private_half_with_a_signer_marks_and_no_detector_takes_either) {
  flipmark_key *key = signing_key(4, NULL), *public_half;
  assert_ok(flipmark_key_public(key, &public_half));
  assert_string_equal(public_half->id, key->id);
  flipmark_sampler_options options = seeded_options(4);
  options.vocabulary = vocabulary;
  flipmark_sampler *sampler;
  assert_refused(ARGUMENT, flipmark_sampler_new(key, &options, &sampler), "flipmark_ed25519");
  options.signer = &SIGNER;
  assert_refused(ARGUMENT, flipmark_sampler_new(public_half, &options, &sampler), "only verifies");
  options.ensure = 200;
  assert_refused(ARGUMENT, flipmark_sampler_new(key, &options, &sampler), "no 'ensure'");
  flipmark_detector *detector;
  assert_ok(flipmark_detector_new(NULL, &detector));
  assert_refused(ARGUMENT, flipmark_detector_add_key(detector, key, NULL), "noise is public");
  assert_refused(ARGUMENT, flipmark_detector_add_key(detector, public_half, NULL), "is public");
  flipmark_detector_free(detector);
  flipmark_key_free(public_half);
  flipmark_key_free(key);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(runs_of_tokens_follow_their_exact_law_while_signatures_are_sent),
      cmocka_unit_test(the_receipt_counts_what_a_reader_finds_at_every_length),
      cmocka_unit_test(rolling_back_and_cloning_change_nothing),
      cmocka_unit_test(hidden_reasoning_is_never_signed),
      cmocka_unit_test(a_response_that_is_continued_signs_nothing_of_its_prompt),
      cmocka_unit_test(only_the_private_half_with_a_signer_marks_and_no_detector_takes_either),
  };
  vocabulary = toy_vocabulary(WORDS, OTHERS, COUNT_OF(OTHERS));
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  flipmark_vocabulary_free(vocabulary);
  return failures;
}
