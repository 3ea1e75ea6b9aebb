/* Over keys, a marked draw has the distribution of its unmarked rule. */
#include "full_scan.h"
#include "support.h"

enum { CELLS = 6, WIDTH = 700, DRAWS = 20000 };

/* Two share a group, which is where independence is least obvious. */
static const size_t places[CELLS] = {3, 200, 256, 511, 512, 699};
static const double values[CELLS] = {1.5, 2, 0.3, 1.5, -1, 0.9};

/* Brings a sampler to a keyed position, whatever the scheme. */
static void reach_keyed_position(flipmark_sampler *sampler, bool seeded) {
  static const float flat[WIDTH];
  flipmark_logits logits = dense(flat, WIDTH);
  flipmark_token token;
  for (int i = 0; i < (seeded ? 8 : 4); i++)
    MUST(flipmark_sampler_sample(sampler, &logits, &token));
}

static void count_draws(flipmark_key *key, flipmark_sampler_options options, const double *chosen,
                        double counts[CELLS]) {
  float row[WIDTH];
  for (size_t i = 0; i < WIDTH; i++) row[i] = -INFINITY;
  for (size_t i = 0; i < CELLS; i++) row[places[i]] = (float)chosen[i];
  flipmark_logits logits = dense(row, WIDTH);
  memset(counts, 0, CELLS * sizeof *counts);
  for (uint64_t trial = 0; trial < CASES(DRAWS); trial++) {
    if (key) reseed_key(key, trial);
    options.seed = key ? 1 : trial;
    flipmark_sampler *sampler = new_sampler(key, options);
    reach_keyed_position(sampler, key && key->info.seed_bits);
    flipmark_token token;
    MUST(flipmark_sampler_choose(sampler, &logits, &token));
    for (size_t i = 0; i < CELLS; i++) counts[i] += places[i] == (size_t)token;
    flipmark_sampler_free(sampler);
  }
}

static void assert_follows(flipmark_key *key, flipmark_sampler_options options, bool pf,
                           const double *levels) {
  double counts[CELLS], chances[CELLS];
  count_draws(key, options, values, counts);
  exact_chances(pf, levels, CELLS, chances);
  assert_between(ln_p_of_fit(counts, chances, CELLS), LN_P_OF_A_MISFIT, 0);
  exact_chances(!pf, levels, CELLS, chances);
  if (CASES(DRAWS) == DRAWS) assert_true(ln_p_of_fit(counts, chances, CELLS) < LN_P_OF_A_MISFIT);
}

static void assert_every_rule_follows(flipmark_sampler_options options, const double *levels) {
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 0);
    if (!key->info.biases_logits)
      assert_follows(key, options, key->scheme->rule == FLIPMARK_RULE_PF, levels);
    flipmark_key_free(key);
  }
  assert_follows(NULL, options, true, levels);
  options.rule = FLIPMARK_RULE_SOFTMAX;
  assert_follows(NULL, options, false, levels);
}

TEST(each_rule_has_its_exact_distribution) {
  double levels[CELLS];
  for (size_t i = 0; i < CELLS; i++) levels[i] = values[i] - 2;
  assert_every_rule_follows(seeded_options(0), levels);
}

TEST(temperature_and_top_p_come_first) {
  flipmark_sampler_options options = seeded_options(0);
  options.temperature = 0.7;
  options.top_p = 0.9;
  double levels[CELLS];
  for (size_t i = 0; i < CELLS; i++)
    levels[i] = values[i] < 0.5 ? -INFINITY : (values[i] - 2) / 0.7;
  assert_every_rule_follows(options, levels);
}

TEST(pf_matches_a_literal_shuffle_and_flip) {
  double literal[CELLS] = {0}, counts[CELLS];
  rng random = {5};
  for (size_t trial = 0; trial < CASES(DRAWS); trial++) {
    size_t left[CELLS] = {0, 1, 2, 3, 4, 5}, count = CELLS, next;
    while (next = rng_below(&random, count), rng_uniform(&random) >= exp(values[left[next]] - 2))
      left[next] = left[--count];
    literal[left[next]]++;
  }
  flipmark_key *key = seeded_key(0, .scheme = "pf");
  count_draws(key, seeded_options(0), values, counts);
  assert_between(ln_p_of_sameness(counts, literal, CELLS), LN_P_OF_A_MISFIT, 0);
  flipmark_key_free(key);
}

TEST(top_k_comes_before_the_race) {
  flipmark_sampler_options options = seeded_options(0);
  options.top_k = 2;
  for (size_t kind = 0; kind < 2; kind++) {
    flipmark_key *key = key_of_kind(kind, 0);
    double counts[CELLS], first = kind ? 0.731 : 0.816;
    count_draws(key, options, (const double[CELLS]){3, 2, 1, 0, -INFINITY, -INFINITY}, counts);
    assert_between(ln_p_of_fit(counts, (const double[CELLS]){first, 1 - first}, CELLS),
                   LN_P_OF_A_MISFIT, 0);
    flipmark_key_free(key);
  }
}

TEST(a_repeated_context_does_not_loop) {
  const float row[] = {logf(0.95F), logf(0.05F)};
  flipmark_logits logits = dense(row, 2);
  flipmark_key *key = seeded_key(0, .scheme = "gumbel");
  double tokens = 0, trials = CASES(DRAWS);
  for (uint64_t trial = 0; trial < CASES(DRAWS); trial++) {
    reseed_key(key, trial);
    flipmark_sampler_options options = seeded_options(trial);
    options.warm_up_bits = 0;
    flipmark_sampler *sampler = new_sampler(key, options);
    flipmark_token token = 0;
    for (int length = 0; !token && length < 1000; length++, tokens++)
      MUST(flipmark_sampler_sample(sampler, &logits, &token));
    flipmark_sampler_free(sampler);
  }
  assert_near(tokens / trials, 20, 4 * 19.5 / sqrt(trials));
  flipmark_key_free(key);
}

/* An engine that refuses a token masks it and asks again. */
TEST(asking_again_is_as_good_as_masking_first) {
  const double levels[] = {-INFINITY, 0, -1, -0.5};
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 0);
    double counts[4] = {0}, chances[4];
    for (uint64_t trial = 0; trial < CASES(DRAWS) && !key->info.biases_logits; trial++) {
      reseed_key(key, trial);
      flipmark_sampler *sampler = new_sampler(key, seeded_options(trial));
      reach_keyed_position(sampler, key->info.seed_bits);
      float row[] = {0, 0, -1, -0.5F};
      flipmark_logits logits = dense(row, 4);
      flipmark_token token;
      MUST(flipmark_sampler_choose(sampler, &logits, &token));
      row[0] = -INFINITY;
      if (token == 0) MUST(flipmark_sampler_choose(sampler, &logits, &token));
      counts[token]++;
      flipmark_sampler_free(sampler);
    }
    exact_chances(key->scheme->rule == FLIPMARK_RULE_PF, levels, 4, chances);
    if (!key->info.biases_logits)
      assert_between(ln_p_of_fit(counts, chances, 4), LN_P_OF_A_MISFIT, 0);
    flipmark_key_free(key);
  }
}

/* Blocks are undetectable only if a seed is as unlikely as it is taken to be. */
TEST(surprisal_is_a_close_lower_bound) {
  fm_workspace work = {0};
  assert_ok(fm_backend_choose(&work.backend));
  rng random = {9};
  double claimed = 0, true_bits = 0;
  for (uint32_t trial = 0; trial < CASES(2000); trial++) {
    float row[CELLS];
    double levels[CELLS], chances[CELLS], peak = -INFINITY;
    for (size_t i = 0; i < CELLS; i++) peak = fmax(peak, row[i] = (float)(2 * rng_normal(&random)));
    flipmark_sampler_options options = FLIPMARK_SAMPLER_DEFAULTS;
    options.min_p = trial % 3 ? 0 : 0.1;
    for (size_t i = 0; i < CELLS; i++)
      levels[i] = row[i] - peak < log(options.min_p) ? -INFINITY : row[i] - peak;
    fm_draw draw = {
        .permute_and_flip = trial % 2, .noise = {{{trial}}, {1}, 1}, .wants_surprisal = true};
    flipmark_logits logits = dense(row, CELLS);
    fm_row opened;
    fm_drawn drawn;
    MUST(fm_row_open(&work, &logits, 1, &opened));
    MUST(fm_draw_token(&work, &opened, &draw, &options, &drawn));
    exact_chances(draw.permute_and_flip, levels, CELLS, chances);
    assert_between(drawn.surprisal, 0, 1e-6 - log2(chances[drawn.token]));
    claimed += drawn.surprisal;
    true_bits -= log2(chances[drawn.token]);
  }
  assert_between(claimed / true_bits, 0.9, 1);
  fm_workspace_free(&work);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_rule_has_its_exact_distribution),
      cmocka_unit_test(temperature_and_top_p_come_first),
      cmocka_unit_test(pf_matches_a_literal_shuffle_and_flip),
      cmocka_unit_test(top_k_comes_before_the_race),
      cmocka_unit_test(a_repeated_context_does_not_loop),
      cmocka_unit_test(asking_again_is_as_good_as_masking_first),
      cmocka_unit_test(surprisal_is_a_close_lower_bound),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
