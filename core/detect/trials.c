#include "detect/trials.h"
#include "detect/costs.h"

#include <math.h>

/* In plain scores, of which a core makes some 50 million a second. */
static const double MOST_WORK = 0x1p36, SEEDED_WORK = 512, MODEL_WORK = 64;

/* A light form is tested only under the keys whose p is already this low. It is paid for even when
 * it is not tested, so skipping it can only raise p. */
static const double TRACE = 0.25;
/* The same for a form of a long text that changes only here and there. A mark in it shows either in
 * the forms before or in the stretches that changed, so a clearer trace can be asked for. */
static const double CLEAR_TRACE = 0.02;

static const double ROUNDING = 1e-7;

static fm_ring_entry *ring_end(const fm_trials *trials) {
  return fm_entry_at(trials, trials->key_count);
}

/* A text is too short only if it is so for every key. */
bool fm_trial_is_better(const fm_trial *trial, const fm_trial *other) {
  bool is_short = trial->verdict == FLIPMARK_TOO_SHORT;
  if (is_short != (other->verdict == FLIPMARK_TOO_SHORT)) return !is_short;
  return fm_trial_ln_p(trial) < fm_trial_ln_p(other);
}

/* ---- Which keys read a text alike ---- */

static bool can_read(const fm_trials *trials, const fm_ring_entry *entry) {
  return !entry->key->info.words || !fm_forms_are_ids(&trials->forms);
}

static bool share_units(const fm_ring_entry *a, const fm_ring_entry *b) {
  return a->key->info.words == b->key->info.words && a->tokenizer.self == b->tokenizer.self &&
         a->tokenizer.encode == b->tokenizer.encode;
}

static bool is_first_with_its_units(const fm_trials *trials, const fm_ring_entry *entry) {
  const fm_ring_entry *first = fm_entry_at(trials, 0);
  while (!share_units(first, entry)) first++;
  return first == entry;
}

static flipmark_status check_ring(const fm_trials *trials) {
  if (!trials->key_count) return FAIL(ARGUMENT, "the detector has no key; add one first");
  bool any = false;
  for (const fm_ring_entry *entry = fm_entry_at(trials, 0); entry < ring_end(trials); entry++) {
    any |= can_read(trials, entry);
    if (!fm_forms_are_ids(&trials->forms) && !entry->key->info.words && !fm_tokenizer_of(entry))
      return FAIL(TOKENIZER,
                  "key %s has no tokenizer, so it can test only ids; give it the model's",
                  entry->key->id);
  }
  if (any) return FLIPMARK_OK;
  return FAIL(ARGUMENT, "key %s marks words, which token ids do not show; give it the text",
              fm_entry_at(trials, 0)->key->id);
}

/* ---- Cost ---- */

double fm_trials_estimate(const fm_trials *trials, double tokens) {
  double seconds = trials->model ? FM_MODEL_COST : 0;
  for (const fm_ring_entry *entry = fm_entry_at(trials, 0); entry < ring_end(trials); entry++) {
    seconds += fm_key_test_cost(entry->key);
    if (is_first_with_its_units(trials, entry)) seconds += FM_BYTES_A_TOKEN * FM_SPLIT_COST;
    if (fm_model_test_helps(trials->model, entry->key))
      seconds += fm_key_variants(entry->key) * FM_RIVALS_COST;
  }
  return seconds * tokens;
}

/* Light forms are left out, since most texts never come to them. */
static void expect_work(fm_trials *trials, fm_family family, size_t pass_count, size_t units) {
  size_t heavy = 0;
  for (size_t pass = 0; pass < pass_count; pass++)
    heavy += trials->model ? !pass : !fm_form_is_light(&trials->forms, (fm_form){family, pass});
  trials->progress.expected = fm_trials_estimate(trials, (double)(MAX(units, 1) * heavy));
}

static flipmark_status check_work(const flipmark_key *key, double work_a_score, size_t count) {
  double work_a_token = fm_key_variants(key) * work_a_score;
  if (work_a_token * (double)count <= MOST_WORK) return FLIPMARK_OK;
  return FAIL(ARGUMENT, "key %s can test %.0f %s at once, and the text has %zu; split it", key->id,
              floor(MOST_WORK / work_a_token), key->info.words ? "words" : "tokens", count);
}

/* ---- One key in one form ---- */

/* Forms that share their best window differ only by rounding. Of two such that are marked, the one
 * that scores higher elsewhere may show another passage. */
static bool replaces(const fm_trial *tried, const fm_trial *best) {
  if (tried->verdict != best->verdict ||
      fabs(fm_trial_ln_p(tried) - fm_trial_ln_p(best)) > ROUNDING)
    return fm_trial_is_better(tried, best);
  return tried->verdict == FLIPMARK_MARKED &&
         tried->outcome.score * (double)best->outcome.scored >
             best->outcome.score * (double)tried->outcome.scored * (1 + ROUNDING);
}

static void consider(const fm_trials *trials, fm_ring_entry *entry, fm_trial *tried) {
  tried->verdict = fm_verdict(fm_trial_ln_p(tried), tried->outcome.scored, trials->alpha);
  if (tried->verdict == FLIPMARK_MARKED) {
    entry->payload_unclear |=
        entry->payload != FLIPMARK_NO_PAYLOAD && entry->payload != (int32_t)tried->variant;
    entry->payload = (int32_t)tried->variant;
  }
  if (!entry->tried || replaces(tried, &entry->best)) entry->best = *tried;
  entry->tried = true;
}

static flipmark_status try_variants(fm_trials *trials, fm_ring_entry *entry, fm_trial tried) {
  const flipmark_key *key = entry->key;
  TRY(fm_key_test_set_key(&trials->test, key));
  tried.units = trials->test.count;
  tried.ln_price += fm_key_test_ln_price(&trials->test) +
                    fm_form_ln_price(&trials->forms, tried.form) +
                    log((double)trials->key_count * (double)MAX(trials->forms.query.one_of, 1));
  for (; tried.variant < fm_key_variants(key); tried.variant++) {
    TRY(tried.by_model ? fm_model_test_variant(trials->model, key, tried.variant, &tried.outcome)
                       : fm_key_test_variant(&trials->test, tried.variant, &tried.outcome));
    entry->least_ln_p = MIN(entry->least_ln_p, tried.outcome.ln_p);
    consider(trials, entry, &tried);
  }
  return FLIPMARK_OK;
}

static flipmark_status try_key(fm_trials *trials, fm_ring_entry *entry, fm_form form) {
  bool helped = fm_model_test_helps(trials->model, entry->key);
  double work = entry->key->info.seed_bits ? SEEDED_WORK : helped ? MODEL_WORK : 1;
  TRY(check_work(entry->key, work, trials->test.count));
  if (helped && trials->test.whole) return FLIPMARK_OK;
  return try_variants(trials, entry,
                      (fm_trial){.form = form, .ln_price = helped ? -log(FM_PLAIN_SHARE) : 0});
}

/* ---- The keys that share one's units ---- */

static bool is_split(fm_split held, const fm_ring_entry *entry, fm_form form) {
  return held.entry && share_units(entry, held.entry) && form.family == held.form.family &&
         form.pass == held.form.pass;
}

/* Frees the test for other ids, or brings back the form before. It must come before they are split.
 */
static flipmark_status set_aside(fm_trials *trials) {
  if (trials->in_test.entry) TRY(fm_key_test_keep_text(&trials->test));
  const fm_key_test test = trials->test;
  const fm_split in_test = trials->in_test;
  trials->test = trials->aside;
  trials->in_test = trials->in_aside;
  trials->aside = test;
  trials->in_aside = in_test;
  return FLIPMARK_OK;
}

static flipmark_status split_form(fm_trials *trials, const fm_ring_entry *entry, fm_form form,
                                  bool with_places, flipmark_tokens *units) {
  if (is_split(trials->in_aside, entry, form) ||
      (trials->in_test.entry && !is_split(trials->in_test, entry, form)))
    TRY(set_aside(trials));
  TRY(fm_form_split(&trials->forms, form, fm_tokenizer_of(entry), with_places, units));
  /* To split a form again gives the same ids, so what the test knows of them still holds. */
  if (is_split(trials->in_test, entry, form) && units->count == trials->test.count) {
    trials->test.ids = units->ids;
  } else {
    fm_key_test_set_text(&trials->test, units->ids, units->count);
  }
  trials->in_test = (fm_split){entry, form};
  trials->test.other_form = trials->in_aside.entry ? &trials->aside : NULL;
  return FLIPMARK_OK;
}

/* How many of the keys that share the first's units have given an ln p of at most `bar`. */
static size_t count_traces(const fm_trials *trials, const fm_ring_entry *first, double bar) {
  size_t count = 0;
  for (const fm_ring_entry *entry = first; entry < ring_end(trials); entry++)
    count += share_units(entry, first) && entry->least_ln_p <= bar;
  return count;
}

static flipmark_status seek_trace(fm_trials *trials, fm_ring_entry *entry) {
  TRY(fm_key_test_set_key(&trials->test, entry->key));
  for (uint32_t variant = 0; variant < fm_key_variants(entry->key); variant++) {
    fm_outcome outcome;
    TRY(fm_key_test_variant(&trials->test, variant, &outcome));
    entry->least_ln_p = MIN(entry->least_ln_p, outcome.ln_p);
  }
  return FLIPMARK_OK;
}

/* The form is worth testing under the keys that have given an ln p of at most `bar`. */
static flipmark_status find_bar(fm_trials *trials, fm_ring_entry *first, fm_form form,
                                double *bar) {
  *bar = form.family == FM_MARKED_UP_TOKENS ? log(TRACE) : 0;
  if (!form.pass ||
      count_traces(trials, first, log(CLEAR_TRACE)) == count_traces(trials, first, *bar))
    return FLIPMARK_OK;
  fm_pass excerpt;
  TRY(fm_pass_excerpt(&trials->forms.passes[form.family], form.pass, &excerpt));
  if (fm_form_is_light(&trials->forms, form)) *bar = log(TRACE);
  if (!excerpt.length) return FLIPMARK_OK;
  if (trials->in_test.entry) TRY(set_aside(trials));
  trials->in_test.entry = NULL;
  trials->test.other_form = NULL;
  flipmark_tokens units;
  TRY(fm_split_excerpt(&trials->forms, &excerpt, fm_tokenizer_of(first), &units));
  fm_key_test_set_text(&trials->test, units.ids, units.count);
  *bar = log(CLEAR_TRACE);
  for (fm_ring_entry *entry = first; entry < ring_end(trials); entry++)
    if (share_units(entry, first) && entry->least_ln_p > *bar) TRY(seek_trace(trials, entry));
  return FLIPMARK_OK;
}

static flipmark_status try_family(fm_trials *trials, fm_ring_entry *first, fm_family family) {
  size_t pass_count;
  TRY(fm_forms_count(&trials->forms, family, &pass_count));
  for (fm_form form = {family, 0}; form.pass < pass_count; form.pass++) {
    double bar;
    TRY(find_bar(trials, first, form, &bar));
    if (!count_traces(trials, first, bar)) continue;
    flipmark_tokens units;
    TRY(split_form(trials, first, form, false, &units));
    if (trials->progress.callback && !trials->progress.expected)
      expect_work(trials, family, pass_count, units.count);
    TRY(fm_progress_add(&trials->progress, (double)units.count * FM_BYTES_A_TOKEN * FM_SPLIT_COST));
    for (fm_ring_entry *entry = first; entry < ring_end(trials); entry++)
      if (share_units(entry, first) && entry->least_ln_p <= bar) TRY(try_key(trials, entry, form));
  }
  return FLIPMARK_OK;
}

static flipmark_status read_with_model(fm_trials *trials, fm_form form,
                                       const flipmark_tokens *units) {
  if (form.family != FM_WORDS) return fm_model_test_read(trials->model, units->ids, units->count);
  const fm_pass *pass = fm_pass_of(&trials->forms, form);
  return fm_model_test_read_words(trials->model, pass->text, pass->length, units->ids,
                                  units->count);
}

static bool is_helped_with(const fm_trials *trials, const fm_ring_entry *entry,
                           const fm_ring_entry *first) {
  return share_units(entry, first) && fm_model_test_helps(trials->model, entry->key);
}

/* The model reads one form: the one in which the plain test saw most. All have been paid for. */
static flipmark_status try_model(fm_trials *trials, fm_ring_entry *first, fm_family family) {
  const fm_ring_entry *best = NULL;
  for (const fm_ring_entry *entry = first; entry < ring_end(trials); entry++)
    if (is_helped_with(trials, entry, first) &&
        (!best || (entry->tried && fm_trial_is_better(&entry->best, &best->best))))
      best = entry;
  if (!best) return FLIPMARK_OK;
  fm_form form = best->tried ? best->best.form : (fm_form){family, 0};
  /* With no trace of a mark to go by, a disguise is still worth undoing. */
  if (!count_traces(trials, first, log(TRACE)) && !fm_forms_are_ids(&trials->forms))
    form = (fm_form){family, fm_last_heavy_pass(&trials->forms.passes[family])};
  flipmark_tokens units;
  TRY(split_form(trials, first, form, false, &units));
  TRY(read_with_model(trials, form, &units));
  for (fm_ring_entry *entry = first; entry < ring_end(trials); entry++)
    if (is_helped_with(trials, entry, first))
      TRY(try_variants(trials, entry, (fm_trial){.form = form, .by_model = true}));
  return FLIPMARK_OK;
}

static flipmark_status try_units(fm_trials *trials, fm_ring_entry *first) {
  fm_family family = first->key->info.words ? FM_WORDS : FM_PLAIN_TOKENS;
  TRY(try_family(trials, first, family));
  if (family == FM_PLAIN_TOKENS && count_traces(trials, first, log(TRACE)))
    TRY(try_family(trials, first, FM_MARKED_UP_TOKENS));
  return trials->model ? try_model(trials, first, family) : FLIPMARK_OK;
}

flipmark_status fm_trials_run(fm_trials *trials, const flipmark_query *query) {
  TRY(fm_forms_start(&trials->forms, query));
  TRY(check_ring(trials));
  trials->in_test.entry = trials->in_aside.entry = NULL;
  trials->progress.expected = trials->progress.spent = trials->progress.done = 0;
  for (fm_ring_entry *entry = fm_entry_at(trials, 0); entry < ring_end(trials); entry++) {
    entry->tried = entry->payload_unclear = false;
    entry->payload = FLIPMARK_NO_PAYLOAD;
    entry->least_ln_p = 0;
  }
  if (trials->model) fm_model_test_forget(trials->model);
  for (fm_ring_entry *entry = fm_entry_at(trials, 0); entry < ring_end(trials); entry++)
    if (can_read(trials, entry) && is_first_with_its_units(trials, entry))
      TRY(try_units(trials, entry));
  return FLIPMARK_OK;
}

flipmark_status fm_trials_return_to(fm_trials *trials, const fm_ring_entry *entry,
                                    flipmark_tokens *units) {
  TRY(split_form(trials, entry, entry->best.form, true, units));
  if (units->count != entry->best.units)
    return FAIL(TOKENIZER, "the tokenizer split one text in two ways; turn off its dropout");
  return entry->best.by_model ? read_with_model(trials, entry->best.form, units)
                              : fm_key_test_set_key(&trials->test, entry->key);
}

void fm_trials_free(fm_trials *trials) {
  fm_model_test_free(trials->model);
  fm_forms_free(&trials->forms);
  fm_key_test_free(&trials->test);
  fm_key_test_free(&trials->aside);
  fm_buffer_free(&trials->ring);
}
