/* The quick ways of reading and weighing a row agree with plain ones, on every back end. */
#include "schemes/scheme.h"
#include "support.h"

#include <float.h>

enum { WIDEST = 6000, LINE_OF_FLOATS = 16 };

static fm_workspace new_workspace(void) {
  fm_workspace work = {0};
  assert_ok(fm_backend_choose(&work.backend));
  return work;
}

/* Some rows lie far from 0, where a rough weight would lose its digits. */
static size_t fill_row(rng *random, float values[WIDEST]) {
  const size_t count = 1 + rng_below(random, WIDEST);
  const double deviation = 8 * rng_uniform(random), masked = rng_below(random, 3) ? 0 : 0.9;
  const double middle = (const double[]){0, -100, 240, 1e5}[rng_below(random, 4)];
  for (size_t i = 0; i < count; i++)
    values[i] = i && rng_uniform(random) < masked
                    ? -INFINITY
                    : (float)(middle + deviation * rng_normal(random));
  return count;
}

TEST(a_peak_and_a_nan_are_seen_at_every_place_and_alignment) {
  enum { WIDTH = 2 * FM_GROUP + 3 };
  FOR_EACH_BACKEND () {
    fm_workspace work = new_workspace();
    for (size_t skew = 0; skew < LINE_OF_FLOATS; skew++) {
      _Alignas(64) float memory[WIDTH + 2 * LINE_OF_FLOATS], *values = memory + skew;
      for (size_t i = 0; i < COUNT_OF(memory); i++)
        memory[i] = i < skew || i >= skew + WIDTH ? NAN : -2;
      const flipmark_logits logits = dense(values, WIDTH);
      for (size_t place = 0; place < WIDTH; values[place++] = -2) {
        fm_row row;
        values[place] = place % 2 ? NAN : -NAN;
        assert_refused(ARGUMENT, fm_row_open(&work, &logits, 1, &row), "NaN");
        values[place] = -1;
        assert_ok(fm_row_open(&work, &logits, 1, &row));
        for (size_t group = 0; group < row.groups; group++)
          assert_true(row.tops[group] == (group == place / FM_GROUP ? -1 : -2));
      }
    }
    fm_workspace_free(&work);
  }
}

TEST(every_half_is_ranked_by_its_value) {
  FOR_EACH_BACKEND () {
    fm_workspace work = new_workspace();
    rng random = {1};
    for (uint32_t trial = 0; trial < 2 << 16; trial++) {
      const flipmark_type type = trial >> 16 ? FLIPMARK_F16 : FLIPMARK_BF16;
      uint16_t halves[FM_GROUP];
      const uint16_t pair[2] = {(uint16_t)trial, (uint16_t)(rng_next(&random) & 0xBFFF)};
      for (size_t i = 0; i < FM_GROUP; i++) halves[i] = pair[1];
      halves[rng_below(&random, FM_GROUP)] = pair[0];
      const float odd = fm_read_logit((const char *)pair, type),
                  rest = fm_read_logit((const char *)(pair + 1), type);
      const flipmark_logits logits = {sizeof logits, halves, FM_GROUP, type, 0, NULL, 0};
      fm_row row;
      if (isnan(odd) || odd == INFINITY) {
        assert_refused(ARGUMENT, fm_row_open(&work, &logits, 1, &row), isnan(odd) ? "NaN" : "+inf");
      } else {
        assert_ok(fm_row_open(&work, &logits, 1, &row));
        assert_true(row.peak == MAX(odd, rest));
      }
    }
    fm_workspace_free(&work);
  }
}

static double mass_between(const fm_row *row, size_t first, size_t end, float floor) {
  double mass = 0;
  for (size_t i = first; i < MIN(end, row->count); i++)
    if (fm_row_value(row, i) >= floor) mass += exp(fm_row_level(row, fm_row_value(row, i)));
  return mass;
}

TEST(masses_keep_within_their_errors) {
  FOR_EACH_BACKEND () {
    fm_workspace work = new_workspace();
    rng random = {2};
    for (size_t trial = 0; trial < CASES(600); trial++) {
      float values[WIDEST];
      const flipmark_logits logits = dense(values, fill_row(&random, values));
      fm_row row;
      MUST(fm_row_open(&work, &logits, 0.7, &row));
      fm_mass_query query = {
          .end = row.groups, .floor = trial % 2 ? row.peak - 3 : -FLT_MAX, .passed = -INFINITY};
      const double mass = mass_between(&row, 0, row.count, query.floor);
      assert_near(work.backend->sum_masses(&row, &query).read / mass, 1, FM_MASS_ERROR);
      query.measure = FM_ROUGH_MASS;
      assert_between(work.backend->sum_masses(&row, &query).read / mass, FM_ROUGH_LEAST,
                     FM_ROUGH_MOST);
    }
    fm_workspace_free(&work);
  }
}

/* The format's rule, in double. Gives -1 if a digit is too close for floats to call. */
static flipmark_token plain_cgz(const fm_row *row, const fm_draw *draw, float floor) {
  size_t token = 0;
  for (uint32_t digit = 0; digit < draw->bits; digit++) {
    const size_t half = (size_t)1 << (draw->bits - 1 - digit);
    const double lower = mass_between(row, token, token + half, floor),
                 upper = mass_between(row, token + half, token + 2 * half, floor);
    const double gap =
        fm_uniform(fm_stream_word(&draw->noise, (uint64_t)draw->place * FM_WORDS_A_PLACE + digit)) -
        upper / (lower + upper);
    if (fabs(gap) < 1e-5) return -1;
    if (gap <= 0) token += half;
  }
  return (flipmark_token)token;
}

TEST(cgz_draws_by_the_true_masses_and_claims_no_more_surprisal_than_it_has) {
  const fm_scheme *cgz;
  MUST(fm_scheme_find("cgz", &cgz));
  FOR_EACH_BACKEND () {
    fm_workspace work = new_workspace();
    rng random = {3};
    double claimed = 0, true_bits = 0;
    for (uint32_t trial = 0; trial < CASES(1500); trial++) {
      float values[WIDEST];
      const flipmark_logits logits = dense(values, fill_row(&random, values));
      flipmark_sampler_options options = FLIPMARK_SAMPLER_DEFAULTS;
      options.min_p = trial % 3 ? 0 : 0.01;
      const flipmark_key_info settings = {.bits = 13 + trial % 12};
      fm_draw draw = {.wants_surprisal = true};
      cgz->draw(&(fm_position){&settings, &(fm_secret){{trial}}, 0, NULL, trial % 5}, &draw);
      fm_row row;
      fm_drawn drawn;
      MUST(fm_row_open(&work, &logits, 1, &row));
      MUST(fm_draw_token(&work, &row, &draw, &options, &drawn));
      const float floor = fm_cut_of(work.backend, &row, &options).floor;
      const flipmark_token wanted = plain_cgz(&row, &draw, floor);
      if (wanted >= 0) assert_int_equal(drawn.token, wanted);
      const double bits = log2(mass_between(&row, 0, row.count, floor)) -
                          fm_row_level(&row, values[drawn.token]) * M_LOG2E;
      assert_between(drawn.surprisal, 0, bits + 1e-9);
      claimed += drawn.surprisal;
      true_bits += bits;
    }
    assert_between(claimed / true_bits, 0.99, 1);
    fm_workspace_free(&work);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_peak_and_a_nan_are_seen_at_every_place_and_alignment),
      cmocka_unit_test(every_half_is_ranked_by_its_value),
      cmocka_unit_test(masses_keep_within_their_errors),
      cmocka_unit_test(cgz_draws_by_the_true_masses_and_claims_no_more_surprisal_than_it_has),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
