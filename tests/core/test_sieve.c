/* The sieve loses few of the blocks that scoring every seed in full would find. */
#include "detect/blocks.h"
#include "support.h"

enum { WIDE = 100000, MOST_RIVALS = 4000, LONGEST = 400, BEFORE = 620 };

/* Each token is drawn evenly from some ids, and then some are forced. */
typedef struct {
  size_t ids, rivals, forced, length;
} writing;

static void write_text(const flipmark_key *key, writing how, uint64_t seed, flipmark_token *ids) {
  static const float even[MOST_RIVALS] = {0};
  flipmark_token rivals[MOST_RIVALS];
  flipmark_sampler_options options = seeded_options(seed);
  if (key->info.variants > 1) options.payload = 0;
  flipmark_sampler *sampler = new_sampler(key, options);
  rng random = {seed};
  for (size_t at = 0; at < how.length; at++) {
    flipmark_logits row = dense(even, at % (how.forced + 1) ? 1 : how.rivals);
    const size_t gap = how.ids / row.count;
    for (size_t i = 0; i < row.count; i++)
      rivals[i] = (flipmark_token)(i * gap + rng_below(&random, gap));
    row.ids = rivals;
    assert_ok(flipmark_sampler_sample(sampler, &row, &ids[at]));
  }
  flipmark_sampler_free(sampler);
}

static bool repeats_in_block(const fm_seeded_text *text, size_t start, size_t at) {
  const size_t width = text->key->info.context;
  for (size_t earlier = MAX(start, width); width && earlier < at; earlier++)
    if (!memcmp(text->ids + earlier - width, text->ids + at - width,
                (width + 1) * sizeof *text->ids))
      return true;
  return at < width;
}

/* The generator knows its first block, which is the only one that a short text is sure to have. */
static double ln_p_of_first_block(const fm_seeded_text *text, writing how) {
  const double bits_a_token = log2((double)how.rivals) / (double)(how.forced + 1);
  size_t seed = 0;
  while (fm_seed_lengths[seed] * bits_a_token < text->key->info.seed_bits) seed++;
  const uint32_t start = fm_seed_lengths[seed];
  const fm_block block = {fm_subkey(&text->key->secret, text->ids, start), start, start, 0, 0};
  const fm_bets bets = fm_bets_of(text->key);
  double scored = 0, sum = 0, best = 0, evidence = 0;
  for (uint32_t at = start; at < text->count && !fm_block_is_dropped(evidence, 0, 0); at++) {
    if (repeats_in_block(text, start, at)) continue;
    double score;
    fm_score_block(text, &block, &at, 1, &score);
    evidence = fm_block_evidence(&bets, ++scored, sum += score);
    best = MAX(best, evidence);
  }
  return fm_ln_seed_price(text, start) + 1 - best;
}

static void assert_sieve_keeps(flipmark_key *key, writing how) {
  flipmark_detector *detector = new_detector(key, 0, false);
  flipmark_token ids[BEFORE + LONGEST];
  double provable = 0, found = 0;
  for (uint64_t trial = 0; trial < 40; trial++) {
    reseed_key(key, trial);
    /* Deep in other text, a block gets none of the care that a first one does. */
    const size_t before = trial % 2 ? BEFORE : 0;
    prose_ids(&(rng){trial}, ids, before);
    write_text(key, how, trial, ids + before);
    fm_seeded_text alone = {.key = key, .ids = ids + before, .count = how.length};
    assert_ok(fm_backend_choose(&alone.backend));
    if (ln_p_of_first_block(&alone, how) > log(1e-8)) continue;
    provable++;
    found += detect(detector, ids, before + how.length)->verdict == FLIPMARK_MARKED;
  }
  assert_between(provable, 20, 40);
  assert_between(found, 0.95 * provable, provable);
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(whatever_the_entropy_and_the_alphabet) {
  const writing strong[] = {
      {WIDE, MOST_RIVALS, 0, 14}, {WIDE, MOST_RIVALS, 1, 30}, {WIDE, 30, 0, 40}, {10, 10, 0, 70}};
  for (size_t i = 0; i < COUNT_OF(strong); i++) {
    assert_sieve_keeps(seeded_key(0, .undetectable = true), strong[i]);
    writing longer = strong[i];
    longer.length *= 4;
    assert_sieve_keeps(seeded_key(0, .scheme = "cgz", .vocabulary = WIDE), longer);
  }
  assert_sieve_keeps(seeded_key(0, .undetectable = true), (writing){WIDE, 3, 0, 200});
  assert_sieve_keeps(seeded_key(0, .undetectable = true), (writing){WIDE, 8, 2, LONGEST});
  assert_sieve_keeps(seeded_key(0, .undetectable = true), (writing){5, 5, 0, 120});
}

TEST(on_each_back_end_with_a_long_context_and_payloads) {
  FOR_EACH_BACKEND () {
    assert_sieve_keeps(seeded_key(0, .undetectable = true, .context = 14, .variants = 2),
                       (writing){WIDE, 30, 0, 40});
  }
}

TEST(a_block_is_found_after_text_that_filled_every_seat) {
  flipmark_key *key = seeded_key(1, .undetectable = true);
  flipmark_detector *detector = new_detector(key, 0, false);
  flipmark_token ids[1540];
  random_ids(&(rng){1}, 2, ids, 1500);
  write_text(key, (writing){WIDE, 30, 0, 40}, 1, ids + 1500);
  assert_int_equal(detect(detector, ids, COUNT_OF(ids))->verdict, FLIPMARK_MARKED);
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(whatever_the_entropy_and_the_alphabet),
      cmocka_unit_test(on_each_back_end_with_a_long_context_and_payloads),
      cmocka_unit_test(a_block_is_found_after_text_that_filled_every_seat),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
