#include "detect/key_test.h"
#include "detect/costs.h"
#include "detect/decoys.h"
#include "detect/new_contexts.h"
#include "detect/parts.h"
#include "detect/repeats.h"
#include "detect/revise.h"
#include "detect/seeded.h"
#include "detect/sums.h"
#include "detect/view.h"

#include <math.h>

enum { LEAST_SCORED = 16 };

/* With one token of context or none, ordinary texts share many pairs, so one key's luck with them
 * does not average out over texts. By Markov's inequality, at most 1 key in 100 flags any corpus at
 * over 100 times the rate over keys. */
static const double SHARED_PAIRS_PRICE = 100;

/* Decoys take long to count, and above this p by the law there is nothing for them to confirm. */
static const double WORTH_CONFIRMING = 1 / 32.0;

flipmark_verdict fm_verdict(double ln_p, size_t scored, double alpha) {
  if (ln_p <= log(alpha)) return FLIPMARK_MARKED;
  return scored < LEAST_SCORED ? FLIPMARK_TOO_SHORT : FLIPMARK_NO_EVIDENCE;
}

static bool has_parts(const fm_key_test *test, const flipmark_key *key) {
  return !test->whole && !key->info.context && !key->info.seed_bits;
}

void fm_key_test_set_text(fm_key_test *test, const flipmark_token *ids, size_t count) {
  test->ids = ids;
  test->count = count;
  test->key = NULL;
}

flipmark_status fm_key_test_keep_text(fm_key_test *test) {
  if (test->ids == test->own_ids.data || !test->count) return FLIPMARK_OK;
  TRY(fm_buffer_reserve(&test->own_ids, test->count * sizeof *test->ids));
  test->ids = memcpy(test->own_ids.data, test->ids, test->count * sizeof *test->ids);
  return FLIPMARK_OK;
}

static fm_runs pairs_of(const fm_key_test *test, size_t width, uint64_t salt) {
  return (fm_runs){test->ids, test->count, width, true, salt, test->progress, test->backend};
}

static flipmark_status find_repeats(fm_key_test *test, fm_runs runs, uint32_t *earlier) {
  return fm_find_repeats(&runs, &test->sums, test->firsts.data, &test->distinct, earlier);
}

/* A seed that came earlier ends with shorter ones that did, so a count says which they are. */
static flipmark_status find_repeated_seeds(fm_key_test *test, uint64_t salt) {
  TRY(fm_buffer_reserve(&test->repeated_seeds, test->count + 1));
  uint8_t *repeated = memset(test->repeated_seeds.data, 0, test->count + 1);
  uint32_t *earlier = test->earlier.data;
  bool any = true;
  for (size_t seed = 0; seed < FM_SEED_COUNT && any; seed++) {
    size_t length = fm_seed_lengths[seed];
    TRY(find_repeats(test, pairs_of(test, length, salt), earlier));
    for (size_t end = length; end <= test->count; end++)
      repeated[end] += earlier[end - 1] != FM_NEVER;
    any = test->distinct + length <= test->count;
  }
  return FLIPMARK_OK;
}

static bool share_repeats(const flipmark_key *a, const flipmark_key *b) {
  return a->info.context == b->info.context && !a->info.seed_bits == !b->info.seed_bits &&
         a->scheme->recipe == b->scheme->recipe && a->imported.history == b->imported.history;
}

static flipmark_status find_new_pairs(fm_key_test *test, const flipmark_key *key) {
  bool needs_earlier = key->info.seed_bits || has_parts(test, key);
  TRY(fm_buffer_reserve(&test->firsts, test->count * sizeof(uint32_t)));
  if (needs_earlier) TRY(fm_buffer_reserve(&test->earlier, test->count * sizeof(uint32_t)));
  if (key->info.seed_bits) TRY(find_repeated_seeds(test, key->salt));
  const fm_runs runs = pairs_of(test, key->info.context + 1, key->salt);
  const fm_key_test *other = test->other_form;
  bool is_done = false;
  if (!needs_earlier && other && other->key && share_repeats(other->key, key))
    TRY(fm_revise_repeats(test, &runs, &is_done));
  return is_done ? FLIPMARK_OK
                 : find_repeats(test, runs, needs_earlier ? test->earlier.data : NULL);
}

flipmark_status fm_key_test_set_key(fm_key_test *test, const flipmark_key *key) {
  const flipmark_key *last = test->key;
  test->has_scores = test->has_scores && last && key == last;
  test->key = NULL;
  if (!last || !share_repeats(last, key)) {
    test->echo_count = 0;
    TRY(key->scheme->recipe ? fm_find_new_contexts(test, key) : find_new_pairs(test, key));
  }
  test->key = key;
  return FLIPMARK_OK;
}

double fm_key_test_ln_price(const fm_key_test *test) {
  const flipmark_key_info *info = &test->key->info;
  bool shares_pairs = !test->whole && !info->seed_bits && info->context <= 1;
  double share = info->words && !test->whole ? FM_AS_WRITTEN_SHARE : 1;
  return log(fm_key_variants(test->key) * (shares_pairs ? SHARED_PAIRS_PRICE : 1) / share);
}

double fm_key_test_cost(const flipmark_key *key) {
  double score = key->info.seed_bits ? fm_seeded_cost(key) : FM_SCORE_COST;
  return FM_REPEAT_COST + fm_key_variants(key) * score;
}

static fm_stretch best_stretch(const fm_key_test *test, const fm_scores *scores) {
  if (scores->best) return *scores->best;
  if (!test->whole) return fm_best_window(scores);
  return (fm_stretch){
      0, scores->count,
      scores->law.ln_tail(&scores->law, scores->count, scores->sums[scores->count])};
}

/* The law only picks the window. Its price was paid for any valid test of it, such as this. */
static flipmark_status ask_decoys(fm_key_test *test, const fm_scores *scores) {
  const fm_recipe *recipe = test->key->scheme->recipe;
  test->least_ln_p = -INFINITY;
  if (!recipe || !recipe->decoys) return FLIPMARK_OK;
  test->least_ln_p = 0;
  fm_stretch best = test->best;
  if (best.ln_p > log(WORTH_CONFIRMING)) return FLIPMARK_OK;
  size_t length = best.end - best.start;
  double sum = scores->sums[best.end] - scores->sums[best.start], bound;
  double ln_price = best.ln_p - scores->law.ln_tail(&scores->law, length, sum);
  TRY(fm_bound_by_decoys(test->backend, test->key, test->ids,
                         (uint32_t *)test->firsts.data + best.start, length, test->progress,
                         &test->decoys, &bound));
  test->least_ln_p = MAX(best.ln_p, bound + ln_price);
  return FLIPMARK_OK;
}

static flipmark_status view_whole(fm_key_test *test, uint32_t variant, fm_view *whole) {
  bool parts = has_parts(test, test->key);
  TRY(fm_buffer_reserve(&test->sums, (test->distinct + 1) * sizeof(double)));

  const uint32_t *firsts = test->firsts.data;
  const double *sums = test->sums.data;
  *whole = (fm_view){.scores = {fm_law_of(test->key), sums, test->distinct, &test->best},
                     .positions = firsts,
                     .end = test->count,
                     .text_length = test->count,
                     .context = test->key->info.context,
                     .of_words = test->key->info.words,
                     .ln_price = parts && fm_part_count(test->count) ? M_LN2 : 0};
  if (test->has_scores && test->variant == variant) return FLIPMARK_OK;

  test->has_scores = false;
  TRY(fm_sum_scores(test, variant));
  test->best = best_stretch(test, &(fm_scores){whole->scores.law, sums, test->distinct, NULL});
  TRY(ask_decoys(test, &whole->scores));
  test->has_scores = true;
  test->variant = variant;
  return FLIPMARK_OK;
}

/* The test holds the scores. */
static flipmark_status list_hits(fm_key_test *test, fm_hit_list *list) {
  TRY(fm_buffer_reserve(&test->hits, test->count));
  const uint32_t *firsts = test->firsts.data, *earlier = test->earlier.data;
  const double *sums = test->sums.data;
  uint8_t *hits = test->hits.data;
  *list = (fm_hit_list){fm_law_of(test->key), test->count, earlier, hits};
  for (size_t i = 0, count = test->distinct; i < count; i++)
    hits[firsts[i]] = sums[i + 1] > sums[i];
  for (size_t i = 0, count = test->count; i < count; i++) hits[i] = hits[MIN(earlier[i], i)];
  return FLIPMARK_OK;
}

static double ln_p_of(const fm_key_test *test, const fm_view *seen) {
  if (isfinite(test->least_ln_p)) return test->least_ln_p;
  return best_stretch(test, &seen->scores).ln_p + seen->ln_price;
}

/* Echoes are in the engine's own score and count, but are no evidence. */
static void add_echoes(const fm_key_test *test, fm_outcome *outcome) {
  for (size_t i = 0; i < test->echo_count; i++) {
    fm_scoring how = fm_scoring_of(test->key, 0);
    double score;
    test->key->scheme->scorer(test->backend)(&how, test->ids, (uint32_t *)test->echoes.data + i, 1,
                                             &score);
    outcome->score += score;
    outcome->scored++;
  }
}

static fm_seeded_text seeded_text(const fm_key_test *test, uint32_t variant) {
  return (fm_seeded_text){.backend = test->backend,
                          .key = test->key,
                          .variant = variant,
                          .ids = test->ids,
                          .count = test->count,
                          .earlier = test->key->scheme->scores_repeats ? NULL : test->earlier.data,
                          .repeated_seeds = test->repeated_seeds.data,
                          .progress = test->progress};
}

static flipmark_status test_seeded(fm_key_test *test, uint32_t variant, double *ln_p) {
  fm_seeded_text text = seeded_text(test, variant);
  test->has_scores = false;
  TRY(fm_test_seeded(&text, &test->sums, &test->blocks, ln_p));
  test->has_scores = true;
  test->variant = variant;
  return FLIPMARK_OK;
}

static flipmark_status report_seeded(fm_key_test *test, uint32_t variant, const fm_report *report) {
  double ln_p;
  if (!test->has_scores || test->variant != variant) TRY(test_seeded(test, variant, &ln_p));
  fm_seeded_text text = seeded_text(test, variant);
  test->has_scores = false; /* A report uses up the blocks. */
  return fm_report_blocks(&text, &test->blocks, report);
}

flipmark_status fm_key_test_variant(fm_key_test *test, uint32_t variant, fm_outcome *outcome) {
  if (test->key->info.seed_bits) {
    TRY(test_seeded(test, variant, &outcome->ln_p));
    size_t after_a_seed = test->count - MIN(test->count, FM_SEED_RUN);
    outcome->scored = test->key->info.context ? MIN(test->distinct, after_a_seed) : after_a_seed;
    outcome->score = 0 - outcome->ln_p;
    return FLIPMARK_OK;
  }
  fm_view whole;
  TRY(view_whole(test, variant, &whole));
  *outcome = (fm_outcome){ln_p_of(test, &whole), test->distinct, whole.scores.sums[test->distinct]};
  add_echoes(test, outcome);
  if (!has_parts(test, test->key) || !fm_part_count(test->count)) return FLIPMARK_OK;
  fm_hit_list hits;
  TRY(list_hits(test, &hits));
  outcome->ln_p = fmin(outcome->ln_p, fm_parts_ln_p(&hits));
  return FLIPMARK_OK;
}

flipmark_status fm_key_test_report(fm_key_test *test, uint32_t variant, const fm_report *report) {
  fm_stretches *spans = report->spans;
  flipmark_evidence *evidence = report->evidence;

  if (test->key->info.seed_bits) return report_seeded(test, variant, report);

  fm_view whole;
  TRY(view_whole(test, variant, &whole));
  const double *sums = whole.scores.sums;
  for (size_t i = 0; evidence && i < test->distinct; i++)
    fm_note_evidence(&whole.scores.law, sums[i + 1] - sums[i], &evidence[whole.positions[i]]);
  if (test->whole)
    return fm_stretches_append(spans, (fm_stretch){0, test->count, ln_p_of(test, &whole)});
  if (has_parts(test, test->key)) {
    fm_hit_list hits;
    TRY(list_hits(test, &hits));
    return fm_parts_add_spans(&hits, &whole, report->most_ln_p, spans);
  }
  TRY(fm_view_add_spans(&whole, report->most_ln_p, spans));
  for (size_t i = 0; i < spans->count; i++) {
    fm_stretch *span = fm_stretches_at(spans, i);
    span->ln_p = MAX(span->ln_p, test->least_ln_p);
  }
  return FLIPMARK_OK;
}

void fm_key_test_free(fm_key_test *test) {
  fm_buffer *buffers[] = {&test->firsts, &test->earlier,       &test->repeated_seeds,
                          &test->sums,   &test->hits,          &test->echoes,
                          &test->decoys, &test->blocks.buffer, &test->own_ids};
  for (size_t i = 0; i < sizeof buffers / sizeof(fm_buffer *); i++) fm_buffer_free(buffers[i]);
}
