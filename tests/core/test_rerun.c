/* The races that a model tells of share no wait, and running them again is a fair bet. */
#include "detect/model/rerun.h"
#include "support.h"
#include "toy_text.h"
#include "units/words.h"

enum { LENGTH = 200 };

static void draw_waits(rng *random, double waits[2 + FM_RIVALS]) {
  for (size_t i = 0; i < 2 + FM_RIVALS; i++) waits[i] = -log(rng_uniform(random));
}

TEST(each_race_is_a_fair_bet) {
  const struct {
    float own_gap, step, floor, earlier;
    uint16_t keyed;
  } kinds[] = {
      {1, 0.5F, -100, 0, 0x7FFF},
      {-1, 0.3F, -100, 0, 0x7FFF},
      {0, 0, -100, 0, 0x7FFF},
      {-0.5F, 0.2F, -100, 0.3F, 0x0F0A},
      {0.4F, 0.5F, -1.5F, 0, 0x7FFD},
      {2, 1, -1, 0, 0x7FFF},
      {0, 0.7F, -100, 0.1F, 1U << FM_STAND_IN},
  };
  rng random = {1};
  for (size_t trial_kind = 0; trial_kind < 2 * COUNT_OF(kinds); trial_kind++) {
    size_t kind = trial_kind / 2;
    fm_shortlist list = {.own_gap = kinds[kind].own_gap, .count = FM_RIVALS};
    for (size_t i = 0; i < FM_RIVALS; i++) list.gaps[i] = -kinds[kind].step * (float)i;
    const fm_contest race = {.token = 1,
                             .keyed = kinds[kind].keyed,
                             .trust = 1,
                             .intact = 0.9F,
                             .earlier = kinds[kind].earlier};
    double sum = 0, squares = 0, trials = CASES(40000);
    for (size_t trial = 0; trial < CASES(40000); trial++) {
      fm_rerun rerun = {.permute_and_flip = trial_kind % 2,
                        .floor = kinds[kind].floor,
                        .count = 2,
                        .stakes = {{1, 0.3}, {1.5, 0.7}}};
      double waits[2 + FM_RIVALS];
      draw_waits(&random, waits);
      fm_rerun_race(&rerun, &race, &list, waits);
      sum += exp(rerun.ln_wealth);
      squares += exp(2 * rerun.ln_wealth);
    }
    double mean = sum / trials;
    assert_near(mean, 1, 4 * sqrt((squares / trials - mean * mean) / trials) + 1e-9);
  }
}

/* A model whose logits depend on the place alone, and favour the first `*self` ids. */
static void logits_at(size_t at, size_t favoured, float row[TOY_VOCABULARY]) {
  toy_logits(&(rng){at}, 3, row);
  for (size_t id = favoured; id < TOY_VOCABULARY; id++) row[id] -= 30;
}

static const char *read_places(void *self, const flipmark_token *ids, size_t count, size_t first,
                               flipmark_reading *reading) {
  (void)ids;
  for (size_t at = first; at < count; at++) {
    float row[TOY_VOCABULARY];
    logits_at(at, *(size_t *)self, row);
    flipmark_logits logits = dense(row, TOY_VOCABULARY);
    if (flipmark_reading_add(reading, &logits)) break;
  }
  return NULL;
}

static flipmark_model model_of(size_t *favoured) {
  return (flipmark_model){.size = sizeof(flipmark_model),
                          .self = favoured,
                          .vocabulary = TOY_VOCABULARY,
                          .window = 1024,
                          .read = read_places};
}

/* Returns the text's surprisal under softmax, from its first full context on. */
static double write_text(const flipmark_key *key, flipmark_sampler_options options, size_t favoured,
                         flipmark_token *ids, size_t count) {
  flipmark_sampler *sampler = new_sampler(key, options);
  double nats = 0;
  for (size_t at = 0; at < count; at++) {
    float row[TOY_VOCABULARY];
    logits_at(at, favoured, row);
    flipmark_logits logits = dense(row, TOY_VOCABULARY);
    MUST(flipmark_sampler_sample(sampler, &logits, &ids[at]));
    double odds = 0;
    for (size_t id = 0; id < favoured; id++)
      odds += exp((row[id] - row[ids[at]]) / options.temperature);
    nats += at >= 4 ? log(odds) : 0;
  }
  flipmark_sampler_free(sampler);
  return nats;
}

static flipmark_detector *helped_detector(const flipmark_key *key, size_t *favoured) {
  flipmark_detector *detector = new_detector(key, 0, false);
  flipmark_model model = model_of(favoured);
  MUST(flipmark_detector_set_model(detector, &model));
  return detector;
}

/* No test can get more than the surprisal. */
TEST(the_writer_gets_most_of_the_surprisal_at_any_temperature) {
  flipmark_key *key = seeded_key(1, .scheme = "gumbel");
  size_t favoured = 40;
  flipmark_detector *detector = helped_detector(key, &favoured);
  const double temperatures[] = {0.35, 0.7, 0.95, 1.4};
  for (size_t i = 0; i < COUNT_OF(temperatures); i++) {
    double surprisal = 0, evidence = 0;
    for (uint64_t seed = 0; seed < 4; seed++) {
      flipmark_sampler_options options = seeded_options(seed);
      options.temperature = temperatures[i];
      flipmark_token ids[LENGTH];
      reseed_key(key, seed);
      surprisal += write_text(key, options, favoured, ids, LENGTH);
      evidence -= M_LN10 * detect(detector, ids, LENGTH)->log10_p;
    }
    assert_between(evidence / surprisal, 0.75, 1);
  }
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

/* Each edit spoils 5 of 20 positions. */
TEST(an_unlikely_edit_costs_little_more_than_what_it_spoils) {
  flipmark_key *key = seeded_key(2, .scheme = "pf");
  size_t favoured = 40;
  flipmark_detector *detector = helped_detector(key, &favoured);
  flipmark_token ids[LENGTH];
  write_text(key, seeded_options(1), favoured, ids, LENGTH);
  double as_written = detect(detector, ids, LENGTH)->log10_p;
  for (size_t at = 10; at < LENGTH; at += 20) ids[at] = 500;
  assert_between(detect(detector, ids, LENGTH)->log10_p / as_written, 0.65, 0.85);
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

TEST(the_greatest_wealth_is_seldom_great) {
  size_t favoured = 40;
  flipmark_model model = model_of(&favoured);
  flipmark_token ids[30];
  write_text(NULL, seeded_options(1), favoured, ids, COUNT_OF(ids));
  flipmark_key *key = seeded_key(0, .context = 1);
  flipmark_reading reading = {.progress = &(fm_progress){0}};
  MUST(fm_backend_choose(&reading.work.backend));
  MUST(fm_read_text(&reading, &model, ids, COUNT_OF(ids)));
  fm_races races = {0};
  MUST(fm_races_of_tokens(&races, &reading));
  MUST(fm_races_share_out(&races, key));
  rng random = {2};
  for (int permute_and_flip = 0; permute_and_flip < 2; permute_and_flip++) {
    fm_rerun start;
    fm_rerun_start(&start, &reading, permute_and_flip);
    double tenths = 0, hundredths = 0, trials = CASES(6000);
    for (size_t trial = 0; trial < CASES(6000); trial++) {
      fm_rerun rerun = start;
      for (size_t i = 0; i < races.scored && !fm_rerun_is_ruined(&rerun); i++) {
        const fm_contest *race = (const fm_contest *)races.races.data + i;
        double waits[2 + FM_RIVALS];
        draw_waits(&random, waits);
        fm_rerun_race(&rerun, race, fm_shortlist_at(&reading, race->token), waits);
      }
      tenths += rerun.ln_greatest >= log(10);
      hundredths += rerun.ln_greatest >= log(100);
    }
    assert_between(tenths, floor(0.003 * trials), 0.1 * trials);
    assert_between(hundredths, 0, 0.01 * trials + 3.4 * sqrt(0.01 * trials));
  }
  fm_races_free(&races);
  fm_reading_free(&reading);
  flipmark_key_free(key);
}

static int compare_pairs(const void *a, const void *b) { return memcmp(a, b, sizeof(uint64_t)); }

/* With few words, every context comes again and again, more often than it can be scored. */
TEST(no_two_races_of_words_share_a_wait) {
  enum { WORDS = 1000 };
  static char spelled[TOY_VOCABULARY * TOY_WORD], text[WORDS * TOY_WORD];
  static uint32_t ends[TOY_VOCABULARY];
  static uint64_t pairs[WORDS * (FM_RIVALS + 2)];
  for (flipmark_token id = 0; id < TOY_VOCABULARY; id++) {
    spell_toy_ids(&id, 1, spelled + (size_t)id * TOY_WORD);
    ends[id] = (uint32_t)(id + 1) * TOY_WORD;
  }
  flipmark_vocabulary *spellings;
  flipmark_vocabulary_options options = {
      .size = sizeof options, .count = TOY_VOCABULARY, .bytes = spelled, .ends = ends};
  MUST(flipmark_vocabulary_new(&options, &spellings));
  flipmark_key *key = seeded_key(0, .words = true, .context = 1);
  size_t favoured = 24, count = 0, stand_ins = 0;
  flipmark_model model = model_of(&favoured);
  flipmark_token ids[WORDS];
  write_text(NULL, seeded_options(1), favoured, ids, WORDS);
  flipmark_reading reading = {.progress = &(fm_progress){0}};
  MUST(fm_backend_choose(&reading.work.backend));
  MUST(fm_read_text(&reading, &model, ids, WORDS));
  fm_words words = {0};
  MUST(fm_words_split(&words, reading.work.backend, text, spell_toy_ids(ids, WORDS, text)));
  fm_races races = {0};
  MUST(fm_races_of_words(&races, &reading, spellings, words.ids.data, words.count));
  MUST(fm_races_share_out(&races, key));
  for (size_t i = 0; i < races.scored; i++) {
    const fm_contest *race = (const fm_contest *)races.races.data + i;
    const uint32_t *word = (const uint32_t *)words.ids.data + ((uint32_t *)races.positions.data)[i];
    uint64_t context = (uint64_t)word[-1] << 32;
    pairs[count++] = context | (*word & FM_STEM_BITS);
    assert_true(race->keyed);
    stand_ins += fm_is_keyed(race, FM_STAND_IN);
    for (size_t j = 0; j <= FM_RIVALS; j++)
      if (fm_is_keyed(race, j)) pairs[count++] = context | (uint32_t)race->rivals[j];
  }
  assert_between(races.scored, 14 * favoured, 16 * favoured);
  assert_true(stand_ins > 0);
  qsort(pairs, count, sizeof *pairs, compare_pairs);
  for (size_t i = 1; i < count; i++) assert_true(pairs[i] != pairs[i - 1]);
  fm_races_free(&races);
  fm_words_free(&words);
  fm_reading_free(&reading);
  flipmark_key_free(key);
  flipmark_vocabulary_free(spellings);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_race_is_a_fair_bet),
      cmocka_unit_test(the_writer_gets_most_of_the_surprisal_at_any_temperature),
      cmocka_unit_test(an_unlikely_edit_costs_little_more_than_what_it_spoils),
      cmocka_unit_test(the_greatest_wealth_is_seldom_great),
      cmocka_unit_test(no_two_races_of_words_share_a_wait),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
