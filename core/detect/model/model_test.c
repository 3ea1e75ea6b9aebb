#include "detect/model/model_test.h"
#include "detect/costs.h"
#include "detect/model/rerun.h"
#include "detect/view.h"

#include <math.h>
#include <stdlib.h>

static const double TOTAL_SHARE = 0.6, RERUN_SHARE = 0.1, WINDOWS_SHARE = 0.1;
/* A rerun is slow, and a mark that it would find gives the total at most this p. It is paid for
 * even when it is skipped. */
static const double WORTH_A_RERUN = 0.05;

/* Windows are tested by Chernoff's bound at the first of these tilts, in nats a point, so that a
 * sum of scores is a log p. A good model's points are worth more, and spans are drawn at the best.
 */
enum { TILT_COUNT = 3 };
static const double TILTS[TILT_COUNT] = {0.14, 0.21, 0.3};

/* The total passes over what looks edited. Windows and spans do not, since a person's own words
 * look so too, and must count against a span that would take them in. */
typedef struct {
  uint8_t total_kind, kind;
  int8_t points;
} award;
_Static_assert(FM_CLASSES <= UINT8_MAX + 1, "an award holds its class");

struct fm_model_test {
  flipmark_model model;
  flipmark_tokenizer tokenizer; /* With no `encode`, it cannot read words. */
  char fingerprint[FM_NAME_SIZE];
  bool whole;
  fm_points table;
  double cumulants[TILT_COUNT][FM_CLASSES];

  bool has_read;
  fm_buffer ids;
  flipmark_reading reading;
  fm_rerun reruns[2]; /* At their starts, for softmax and Permute-and-Flip. Unused: no stakes. */

  fm_races races; /* Of the tokens or words that were last asked for. */
  fm_buffer awards, sums;
  fm_total_law law;
};

flipmark_status fm_model_test_new(const flipmark_model *model, const fm_key_test *plain,
                                  fm_model_test **test) {
  flipmark_model own = {0};
  TAKE_STRUCT(&own, model, flipmark_model, spellings);
  REQUIRE(model->read);
  if (model->window < 2) return FAIL(ARGUMENT, "the model's window must hold at least 2 tokens");
  char fingerprint[FM_NAME_SIZE] = "";
  if (model->tokenizer) TRY(fm_fingerprint(model->tokenizer, fingerprint));
  fm_model_test *made = *test = calloc(1, sizeof *made);
  if (!made) return FAIL_MEMORY();
  made->model = own;
  if (own.tokenizer && own.spellings) made->tokenizer = *own.tokenizer;
  memcpy(made->fingerprint, fingerprint, sizeof fingerprint);
  made->whole = plain->whole;
  made->reading.work.backend = plain->backend;
  made->reading.progress = plain->progress;
  fm_points_fill(&made->table);
  for (size_t tilt = 0; tilt < TILT_COUNT; tilt++)
    for (size_t i = 0; i < FM_CLASSES; i++)
      made->cumulants[tilt][i] = fm_class_cumulant(&made->table.classes[i], TILTS[tilt]);
  return FLIPMARK_OK;
}

static bool is_plain_race(const flipmark_key *key) {
  return key->scheme->races && !key->info.seed_bits;
}

bool fm_model_test_helps(const fm_model_test *test, const flipmark_key *key) {
  if (!test || !is_plain_race(key)) return false;
  if (key->info.words) return test->tokenizer.encode != NULL;
  return !key->info.fingerprint || strcmp(key->fingerprint, test->fingerprint) == 0;
}

flipmark_status fm_model_test_suits(const fm_model_test *test, const flipmark_key *key) {
  if (fm_model_test_helps(test, key)) return FLIPMARK_OK;
  if (!is_plain_race(key))
    return FAIL(ARGUMENT,
                "a model helps only pf and gumbel keys that are not undetectable, and key %s is "
                "none; leave the model out",
                key->id);
  if (key->info.words)
    return FAIL(ARGUMENT,
                "key %s marks words, so the model must come with its tokenizer and its spellings",
                key->id);
  return FAIL(TOKENIZER,
              "the model's tokenizer has the fingerprint %s, but key %s needs %s; use a model with "
              "the key's tokenizer",
              *test->fingerprint ? test->fingerprint : "(none was given)", key->id,
              key->fingerprint);
}

void fm_model_test_forget(fm_model_test *test) { test->has_read = false; }

static flipmark_status run_model(fm_model_test *test, const flipmark_token *ids, size_t count) {
  size_t bytes = count * sizeof *ids;
  if (test->has_read && count == test->reading.count &&
      (!count || memcmp(ids, test->ids.data, bytes) == 0))
    return FLIPMARK_OK;
  test->has_read = false;
  test->races.units = NULL;
  test->reruns[0].count = test->reruns[1].count = 0;
  TRY(fm_buffer_reserve(&test->ids, bytes));
  if (count) memcpy(test->ids.data, ids, bytes);
  TRY(fm_read_text(&test->reading, &test->model, test->ids.data, count));
  test->has_read = true;
  return FLIPMARK_OK;
}

flipmark_status fm_model_test_read(fm_model_test *test, const flipmark_token *ids, size_t count) {
  TRY(run_model(test, ids, count));
  if (test->races.units && !test->races.of_words) return FLIPMARK_OK;
  return fm_races_of_tokens(&test->races, &test->reading);
}

flipmark_status fm_model_test_read_words(fm_model_test *test, const char *text, size_t length,
                                         const flipmark_token *words, size_t count) {
  flipmark_tokens tokens;
  TRY(fm_encode(&test->tokenizer, text, length, false, &tokens));
  TRY(run_model(test, tokens.ids, tokens.count));
  return fm_races_of_words(&test->races, &test->reading, test->model.spellings, words, count);
}

static award classes_of(const fm_contest *race, const fm_shortlist *list) {
  double others = 0;
  for (size_t i = 0; i < list->count; i++) others += exp((double)FM_SHARPNESS * list->gaps[i]);
  double ln_odds = (double)FM_SHARPNESS * list->own_gap - log(others);
  return (award){.total_kind =
                     (uint8_t)fm_class_of(ln_odds, race->trust * race->intact, race->token),
                 .kind = (uint8_t)fm_class_of(ln_odds, race->trust, race->token)};
}

static flipmark_status choose_races(fm_model_test *test, const flipmark_key *key) {
  fm_races *races = &test->races;
  if (races->context == key->info.context) return FLIPMARK_OK;
  TRY(fm_buffer_reserve(&test->sums, (races->count + 1) * sizeof(double)));
  TRY(fm_buffer_reserve(&test->awards, races->count * sizeof(award)));
  TRY(fm_races_share_out(races, key));
  test->law = (fm_total_law){.table = &test->table, .tails = test->law.tails};
  for (size_t i = 0; i < races->scored; i++) {
    const fm_contest *race = (const fm_contest *)races->races.data + i;
    award *given = (award *)test->awards.data + i;
    *given = classes_of(race, fm_shortlist_at(&test->reading, race->token));
    test->law.counts[given->total_kind]++;
  }
  return FLIPMARK_OK;
}

/* The unit's wait, and its keyed rivals' at 1 + their places, by scoring each after a copy of the
 * context. */
static void find_waits(const fm_model_test *test, const fm_scoring *how, const fm_contest *race,
                       size_t position, double waits[2 + FM_RIVALS]) {
  const flipmark_token *unit = test->races.units + position;
  flipmark_token pairs[(2 + FM_RIVALS) * (FM_MOST_CONTEXT + 1)];
  uint32_t ends[2 + FM_RIVALS], places[2 + FM_RIVALS], count = 0;
  for (uint32_t i = 0; i < 2 + FM_RIVALS; i++) {
    if (i && !fm_is_keyed(race, i - 1)) continue;
    uint32_t end = ends[count] = count * (how->context + 1) + how->context;
    memcpy(pairs + end - how->context, unit - how->context, how->context * sizeof *pairs);
    pairs[end] = i ? race->rivals[i - 1] : *unit;
    places[count++] = i;
  }
  double scores[2 + FM_RIVALS];
  test->reading.work.backend->score_race(how, pairs, ends, count, scores);
  for (size_t i = 0; i < count; i++) waits[places[i]] = -log1p(-exp(-MAX(scores[i], 1e-15)));
}

/* The least of the keyed rivals' waits, each over its share of their weight. */
static double rest_of(const fm_contest *race, const fm_shortlist *list, const double *waits) {
  if (fm_is_keyed(race, FM_STAND_IN)) return waits[1 + FM_STAND_IN];
  double mass = 0, least = INFINITY;
  for (size_t i = 0; i < list->count; i++) {
    if (!fm_is_keyed(race, i)) continue;
    double weight = exp((double)FM_SHARPNESS * list->gaps[i]);
    mass += weight;
    least = MIN(least, waits[1 + i] / weight);
  }
  return least * mass;
}

static double tail_of_bets(const fm_law *law, size_t count, double sum) {
  (void)law;
  (void)count;
  return MIN(-sum, 0);
}

static fm_tilt no_tilt(const fm_law *law, double mean) {
  (void)law;
  (void)mean;
  return (fm_tilt){1, 0};
}

/* Awards each race its points, and gives the ln p of their total. */
static flipmark_status award_points(fm_model_test *test, const fm_scoring *how, double *ln_p) {
  const uint32_t *positions = test->races.positions.data;
  long total = 0;
  for (size_t i = 0; i < test->races.scored; i++) {
    const fm_contest *race = (const fm_contest *)test->races.races.data + i;
    double waits[2 + FM_RIVALS];
    find_waits(test, how, race, positions[i], waits);
    double rest = rest_of(race, fm_shortlist_at(&test->reading, race->token), waits);
    award *given = (award *)test->awards.data + i;
    given->points = (int8_t)fm_points_for(&test->table.classes[given->kind], waits[0], rest);
    total += fm_points_for(&test->table.classes[given->total_kind], waits[0], rest);
    TRY(fm_progress_add(test->reading.progress, FM_RIVALS_COST));
  }
  return fm_total_ln_tail(&test->law, total, ln_p);
}

/* Gives the ln of the greatest wealth. */
static flipmark_status rerun_races(fm_model_test *test, const fm_scoring *how,
                                   bool permute_and_flip, double *nats) {
  const uint32_t *positions = test->races.positions.data;
  fm_rerun *start = &test->reruns[permute_and_flip];
  if (!start->count) fm_rerun_start(start, &test->reading, permute_and_flip);
  fm_rerun rerun = *start;
  for (size_t i = 0; i < test->races.scored && !fm_rerun_is_ruined(&rerun); i++) {
    const fm_contest *race = (const fm_contest *)test->races.races.data + i;
    double waits[2 + FM_RIVALS];
    find_waits(test, how, race, positions[i], waits);
    fm_rerun_race(&rerun, race, fm_shortlist_at(&test->reading, race->token), waits);
    TRY(fm_progress_add(test->reading.progress, FM_RIVALS_COST));
  }
  *nats = rerun.ln_greatest;
  return FLIPMARK_OK;
}

/* Gives the better ln p of the two tests, and the rerun's nats if it is that one's, or else 0. */
static flipmark_status score_text(fm_model_test *test, const flipmark_key *key, uint32_t variant,
                                  double *ln_p, double *rerun_nats) {
  TRY(choose_races(test, key));
  fm_scoring how = fm_scoring_of(key, variant);
  double ln_tail, nats = 0;
  TRY(award_points(test, &how, &ln_tail));
  if (ln_tail <= log(WORTH_A_RERUN))
    TRY(rerun_races(test, &how, key->scheme->rule != FLIPMARK_RULE_SOFTMAX, &nats));
  double all = test->whole ? TOTAL_SHARE + RERUN_SHARE : 1;
  double by_total = ln_tail - log(TOTAL_SHARE / all), by_rerun = -nats - log(RERUN_SHARE / all);
  *ln_p = MIN(by_total, by_rerun);
  *rerun_nats = by_rerun < by_total ? nats : 0;
  return FLIPMARK_OK;
}

/* It lasts until the next. */
static fm_view view_at_tilt(fm_model_test *test, const flipmark_key *key, size_t tilt) {
  const award *awards = test->awards.data;
  double *sums = test->sums.data;
  sums[0] = 0;
  for (size_t i = 0; i < test->races.scored; i++)
    sums[i + 1] = sums[i] + TILTS[tilt] * awards[i].points - test->cumulants[tilt][awards[i].kind];
  return (fm_view){.scores = {.law = {.deviation = 0.5, .ln_tail = tail_of_bets, .tilt = no_tilt},
                              .sums = sums,
                              .count = test->races.scored},
                   .positions = test->races.positions.data,
                   .end = test->races.count,
                   .text_length = test->races.count,
                   .context = key->info.context,
                   .of_words = key->info.words,
                   .ln_price = -log(WINDOWS_SHARE)};
}

flipmark_status fm_model_test_variant(fm_model_test *test, const flipmark_key *key,
                                      uint32_t variant, fm_outcome *outcome) {
  double ln_p, nats;
  TRY(score_text(test, key, variant, &ln_p, &nats));
  fm_view seen = view_at_tilt(test, key, 0);
  if (!test->whole) ln_p = fmin(ln_p, fm_best_window(&seen.scores).ln_p + seen.ln_price);
  size_t scored = test->races.scored;
  *outcome = (fm_outcome){ln_p, scored, nats > 0 ? nats : seen.scores.sums[scored]};
  return FLIPMARK_OK;
}

static fm_view view_at_best_tilt(fm_model_test *test, const flipmark_key *key) {
  size_t best = 0;
  double least = INFINITY;
  for (size_t tilt = 0; tilt < TILT_COUNT; tilt++) {
    fm_view seen = view_at_tilt(test, key, tilt);
    double ln_p = fm_best_window(&seen.scores).ln_p;
    best = ln_p < least ? tilt : best;
    least = MIN(least, ln_p);
  }
  fm_view seen = view_at_tilt(test, key, best);
  seen.ln_price += log(TILT_COUNT);
  return seen;
}

flipmark_status fm_model_test_report(fm_model_test *test, const flipmark_key *key, uint32_t variant,
                                     const fm_report *report) {
  double ln_p, nats;
  TRY(score_text(test, key, variant, &ln_p, &nats));
  fm_view seen = view_at_tilt(test, key, 0);
  for (size_t i = 0; report->evidence && i < test->races.scored; i++)
    fm_note_evidence(&seen.scores.law, fm_sum_of(&seen.scores, i, i + 1),
                     &report->evidence[seen.positions[i]]);
  seen = view_at_best_tilt(test, key);
  if (!test->whole) TRY(fm_view_add_spans(&seen, report->most_ln_p, report->spans));
  if (!report->spans->count)
    return fm_stretches_append(report->spans, (fm_stretch){0, seen.end, ln_p});
  /* The whole text is a window too, for a lone span that is most of it. */
  fm_stretch *span = fm_stretches_at(report->spans, 0);
  if (report->spans->count == 1 && 2 * (span->end - span->start) >= seen.end)
    span->ln_p = MIN(span->ln_p, ln_p);
  return FLIPMARK_OK;
}

void fm_model_test_free(fm_model_test *test) {
  if (!test) return;
  fm_reading_free(&test->reading);
  fm_buffer_free(&test->ids);
  fm_races_free(&test->races);
  fm_buffer_free(&test->awards);
  fm_buffer_free(&test->sums);
  fm_buffer_free(&test->law.tails);
  free(test);
}
