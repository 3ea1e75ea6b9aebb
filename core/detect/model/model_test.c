#include "detect/model/model_test.h"
#include "detect/costs.h"
#include "detect/model/word_rivals.h"
#include "detect/repeats.h"
#include "detect/view.h"

#include <math.h>
#include <stdlib.h>

static const double WHOLE_SHARE = 0.7, WINDOWS_SHARE = 0.1;

/* Windows are tested by Chernoff's bound at the first of these tilts, in nats a point, so that a
 * sum of scores is a log p. A good model's points are worth more, and spans are drawn at the best.
 */
enum { TILT_COUNT = 3 };
static const double TILTS[TILT_COUNT] = {0.14, 0.21, 0.3};

typedef struct {
  uint8_t kind;
  int8_t points;
} award;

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
  fm_buffer word_lists;

  const flipmark_token *units; /* The tokens or words that were last asked for. */
  const fm_shortlist *lists;
  size_t count;

  uint32_t context; /* That the rest is for. 0: none yet. */
  size_t scored;
  fm_buffer positions, awards, sums;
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
  test->context = 0;
  TRY(fm_buffer_reserve(&test->ids, bytes));
  if (count) memcpy(test->ids.data, ids, bytes);
  TRY(fm_read_text(&test->reading, &test->model, test->ids.data, count));
  test->has_read = true;
  return FLIPMARK_OK;
}

flipmark_status fm_model_test_read(fm_model_test *test, const flipmark_token *ids, size_t count) {
  TRY(run_model(test, ids, count));
  if (test->units != test->ids.data) test->context = 0;
  test->units = test->ids.data;
  test->lists = test->reading.shortlists.data;
  test->count = count;
  return FLIPMARK_OK;
}

flipmark_status fm_model_test_read_words(fm_model_test *test, const char *text, size_t length,
                                         const flipmark_token *words, size_t count) {
  flipmark_tokens tokens;
  TRY(fm_encode(&test->tokenizer, text, length, false, &tokens));
  TRY(run_model(test, tokens.ids, tokens.count));
  TRY(fm_buffer_reserve(&test->word_lists, count * sizeof(fm_shortlist)));
  fm_list_word_rivals(&test->reading, test->model.spellings, (const uint32_t *)words, count,
                      test->word_lists.data);
  test->context = 0;
  test->units = words;
  test->lists = test->word_lists.data;
  test->count = count;
  return FLIPMARK_OK;
}

/* Returns the token's class, and each rival's share of the rivals' weight. */
static size_t weigh_rivals(const fm_shortlist *list, size_t position, double shares[FM_RIVALS]) {
  double mass = 0;
  for (size_t i = 0; i < list->count; i++)
    mass += shares[i] = exp((double)FM_SHARPNESS * list->gaps[i]);
  for (size_t i = 0; i < list->count; i++) shares[i] /= mass;
  return fm_class_of((double)FM_SHARPNESS * list->own_gap - log(mass), position);
}

/* Positions with one context share their rivals' waits, so only the first is scored. */
static flipmark_status choose_positions(fm_model_test *test, const flipmark_key *key) {
  if (test->context == key->info.context) return FLIPMARK_OK;
  test->context = 0;
  size_t contexts;
  TRY(fm_buffer_reserve(&test->positions, test->count * sizeof(uint32_t)));
  uint32_t *positions = test->positions.data;
  fm_runs runs = {test->units,
                  test->count - MIN(test->count, 1),
                  key->info.context,
                  false,
                  key->salt,
                  test->reading.progress,
                  test->reading.work.backend};
  TRY(fm_find_repeats(&runs, &test->sums, positions, &contexts, NULL));
  TRY(fm_buffer_reserve(&test->sums, (contexts + 1) * sizeof(double)));
  TRY(fm_buffer_reserve(&test->awards, contexts * sizeof(award)));
  test->law = (fm_total_law){.table = &test->table, .tails = test->law.tails};
  test->scored = 0;
  for (size_t i = 0; i < contexts; i++) {
    uint32_t position = positions[i] + 1;
    const fm_shortlist *list = &test->lists[position];
    if (!list->count) continue;
    double shares[FM_RIVALS];
    test->law.counts[weigh_rivals(list, position, shares)]++;
    positions[test->scored++] = position;
  }
  test->context = key->info.context;
  return FLIPMARK_OK;
}

/* The waits of the token and then of its rivals, by scoring each after a copy of the context. */
static void find_waits(const fm_model_test *test, const fm_scoring *how, size_t position,
                       double waits[1 + FM_RIVALS]) {
  const fm_shortlist *list = &test->lists[position];
  flipmark_token pairs[(1 + FM_RIVALS) * (FM_MOST_CONTEXT + 1)];
  uint32_t ends[1 + FM_RIVALS];
  for (uint32_t i = 0; i <= list->count; i++) {
    ends[i] = i * (how->context + 1) + how->context;
    memcpy(pairs + ends[i] - how->context, test->units + position - how->context,
           how->context * sizeof *pairs);
    pairs[ends[i]] = i ? list->rivals[i - 1] : test->units[position];
  }
  test->reading.work.backend->score_race(how, pairs, ends, list->count + 1, waits);
  for (size_t i = 0; i <= list->count; i++) waits[i] = -log1p(-exp(-MAX(waits[i], 1e-15)));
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

/* Awards each position its points, and gives the ln p of their total. */
static flipmark_status score_text(fm_model_test *test, const flipmark_key *key, uint32_t variant,
                                  double *ln_p) {
  TRY(choose_positions(test, key));
  const uint32_t *positions = test->positions.data;
  fm_scoring how = fm_scoring_of(key, variant);
  long total = 0;
  for (size_t i = 0; i < test->scored; i++) {
    const fm_shortlist *list = &test->lists[positions[i]];
    double shares[FM_RIVALS], waits[1 + FM_RIVALS], rest = INFINITY;
    size_t kind = weigh_rivals(list, positions[i], shares);
    find_waits(test, &how, positions[i], waits);
    for (size_t j = 0; j < list->count; j++) rest = MIN(rest, waits[1 + j] / shares[j]);
    int points = fm_points_for(&test->table.classes[kind], waits[0], rest);
    total += points;
    ((award *)test->awards.data)[i] = (award){(uint8_t)kind, (int8_t)points};
    TRY(fm_progress_add(test->reading.progress, FM_RIVALS_COST));
  }
  TRY(fm_total_ln_tail(&test->law, total, ln_p));
  if (!test->whole) *ln_p -= log(WHOLE_SHARE);
  return FLIPMARK_OK;
}

/* It lasts until the next. */
static fm_view view_at_tilt(fm_model_test *test, const flipmark_key *key, size_t tilt) {
  const award *awards = test->awards.data;
  double *sums = test->sums.data;
  sums[0] = 0;
  for (size_t i = 0; i < test->scored; i++)
    sums[i + 1] = sums[i] + TILTS[tilt] * awards[i].points - test->cumulants[tilt][awards[i].kind];
  return (fm_view){.scores = {.law = {.deviation = 0.5, .ln_tail = tail_of_bets, .tilt = no_tilt},
                              .sums = sums,
                              .count = test->scored},
                   .positions = test->positions.data,
                   .end = test->count,
                   .text_length = test->count,
                   .context = key->info.context,
                   .of_words = key->info.words,
                   .ln_price = -log(WINDOWS_SHARE)};
}

flipmark_status fm_model_test_variant(fm_model_test *test, const flipmark_key *key,
                                      uint32_t variant, fm_outcome *outcome) {
  double ln_p;
  TRY(score_text(test, key, variant, &ln_p));
  fm_view seen = view_at_tilt(test, key, 0);
  if (!test->whole) ln_p = fmin(ln_p, fm_best_window(&seen.scores).ln_p + seen.ln_price);
  *outcome = (fm_outcome){ln_p, test->scored, seen.scores.sums[test->scored]};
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
  double ln_p;
  TRY(score_text(test, key, variant, &ln_p));
  fm_view seen = view_at_tilt(test, key, 0);
  for (size_t i = 0; report->evidence && i < test->scored; i++)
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
  fm_buffer_free(&test->word_lists);
  fm_buffer_free(&test->positions);
  fm_buffer_free(&test->awards);
  fm_buffer_free(&test->sums);
  fm_buffer_free(&test->law.tails);
  free(test);
}
