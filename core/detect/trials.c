#include "detect/detector.h"

#include <math.h>

/* In plain scores, of which a core makes some 50 million a second. */
static const double MOST_WORK = 0x1p36, SEEDED_WORK = 512, ASSISTED_WORK = 64;

flipmark_status fm_start_text(flipmark_detector *detector, size_t length,
                              const flipmark_result **result) {
  *result = NULL;
  if (!detector->key_count) return FAIL(ARGUMENT, "the detector has no key; add one first");
  if (length > FLIPMARK_TEXT_LIMIT)
    return FAIL(ARGUMENT, "a text may have %d bytes or ids, and this has %zu; split it",
                FLIPMARK_TEXT_LIMIT, length);
  detector->best.entry = NULL;
  for (size_t i = 0; i < detector->key_count; i++) {
    fm_entry_at(detector, i)->found = FLIPMARK_NO_PAYLOAD;
    fm_entry_at(detector, i)->found_several = false;
  }
  return FLIPMARK_OK;
}

static double ln_p_of(const fm_trial *tried) { return tried->outcome.ln_p + tried->ln_price; }

/* A text is too short only if it is so for every key. */
static bool is_better(const fm_trial *tried, const fm_trial *best) {
  if (!best->entry) return true;
  bool is_short = tried->verdict == FLIPMARK_TOO_SHORT;
  if (is_short != (best->verdict == FLIPMARK_TOO_SHORT)) return !is_short;
  return MIN(ln_p_of(tried), 0) < MIN(ln_p_of(best), 0);
}

static flipmark_status check_work(const flipmark_key *key, double work_a_score, size_t count) {
  double work_a_token = fm_key_variants(key) * work_a_score;
  if (work_a_token * (double)count <= MOST_WORK) return FLIPMARK_OK;
  return FAIL(ARGUMENT, "key %s can test %.0f tokens at once, and the text has %zu; split it",
              key->id, floor(MOST_WORK / work_a_token), count);
}

static void consider(flipmark_detector *detector, fm_trial *tried) {
  fm_ring_entry *entry = tried->entry;
  tried->verdict = fm_verdict(ln_p_of(tried), tried->outcome.scored, detector->options.alpha);
  if (tried->verdict == FLIPMARK_MARKED) {
    entry->found_several |=
        entry->found != FLIPMARK_NO_PAYLOAD && entry->found != (int32_t)tried->variant;
    entry->found = (int32_t)tried->variant;
  }
  if (is_better(tried, &detector->best)) detector->best = *tried;
}

static flipmark_status try_variants(flipmark_detector *detector, fm_trial tried,
                                    size_t pass_count) {
  const flipmark_key *key = tried.entry->key;
  TRY(fm_key_test_set_key(&detector->test, key));
  tried.tokens = detector->test.count;
  tried.ln_price +=
      fm_key_test_ln_price(&detector->test) + log((double)(detector->key_count * pass_count));
  for (; tried.variant < fm_key_variants(key); tried.variant++) {
    TRY(tried.by_model ? fm_model_test_variant(detector->model, key, tried.variant, &tried.outcome)
                       : fm_key_test_variant(&detector->test, tried.variant, &tried.outcome));
    detector->least_ln_p = MIN(detector->least_ln_p, tried.outcome.ln_p);
    consider(detector, &tried);
  }
  return FLIPMARK_OK;
}

flipmark_status fm_try_key(flipmark_detector *detector, fm_ring_entry *entry, size_t pass,
                           size_t pass_count) {
  bool helped = fm_model_test_helps(detector->model, entry->key);
  double work = entry->key->info.seed_bits ? SEEDED_WORK : helped ? ASSISTED_WORK : 1;
  TRY(check_work(entry->key, work, detector->test.count));
  if (helped && detector->options.whole) return FLIPMARK_OK;
  fm_trial tried = {.entry = entry, .pass = pass, .ln_price = helped ? -log(FM_PLAIN_SHARE) : 0};
  return try_variants(detector, tried, pass_count);
}

flipmark_status fm_try_model(flipmark_detector *detector, size_t pass, size_t pass_count) {
  TRY(fm_model_test_read(detector->model, detector->test.ids, detector->test.count));
  for (size_t i = 0; i < detector->key_count; i++) {
    fm_trial tried = {.entry = fm_entry_at(detector, i), .pass = pass, .by_model = true};
    if (fm_model_test_helps(detector->model, tried.entry->key))
      TRY(try_variants(detector, tried, pass_count));
  }
  return FLIPMARK_OK;
}

bool fm_summarise(flipmark_detector *detector) {
  const fm_trial *best = &detector->best;
  const fm_ring_entry *entry = best->entry;
  double ln_p = MIN(ln_p_of(best), 0);
  bool has_payload = fm_key_variants(entry->key) > 1 && !entry->found_several;
  detector->result = (flipmark_result){
      .verdict = best->verdict,
      .p_value = exp(ln_p),
      .log10_p = ln_p / M_LN10,
      .alpha = detector->options.alpha,
      .key = entry->key,
      .tokens = best->tokens,
      .scored = best->outcome.scored,
      .score = best->outcome.score,
      .payload = has_payload ? entry->found : FLIPMARK_NO_PAYLOAD,
      .payload_unclear = entry->found_several,
      .cleaned = best->pass > 0,
      .by_model = best->by_model,
  };
  return best->verdict == FLIPMARK_MARKED || detector->options.evidence;
}

flipmark_status fm_add_details(flipmark_detector *detector) {
  const fm_trial *best = &detector->best;
  flipmark_result *result = &detector->result;
  flipmark_evidence *evidence = NULL;
  if (detector->options.evidence) {
    TRY(fm_buffer_reserve(&detector->evidence, best->tokens * sizeof *evidence));
    result->evidence = evidence =
        memset(detector->evidence.data, 0, best->tokens * sizeof *evidence);
  }
  const flipmark_key *key = best->entry->key;
  double most_ln_p = log(result->alpha) - best->ln_price;
  TRY(fm_key_test_set_key(&detector->test, key));
  TRY(best->by_model ? fm_model_test_report(detector->model, key, best->variant, most_ln_p,
                                            &detector->stretches, evidence)
                     : fm_key_test_report(&detector->test, best->variant, most_ln_p,
                                          &detector->stretches, evidence));
  if (result->verdict != FLIPMARK_MARKED) return FLIPMARK_OK;
  TRY(fm_buffer_reserve(&detector->spans, detector->stretches.count * sizeof(flipmark_span)));
  flipmark_span *spans = detector->spans.data;
  for (size_t i = 0; i < detector->stretches.count; i++) {
    const fm_stretch *found = fm_stretches_at(&detector->stretches, i);
    spans[i] = (flipmark_span){found->start, found->end, 0, 0,
                               MIN(found->ln_p + best->ln_price, 0) / M_LN10};
  }
  result->spans = spans;
  result->span_count = detector->stretches.count;
  return FLIPMARK_OK;
}
