#include "detect/results.h"
#include "detect/view.h"
#include "units/edges.h"
#include "units/unicode.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  flipmark_result result;
  fm_buffer spans, evidence;
} finding;

static flipmark_result summarise(const fm_ring_entry *entry, double alpha) {
  const fm_trial *best = &entry->best;
  double ln_p = fm_trial_ln_p(best);
  bool has_payload = fm_key_variants(entry->key) > 1 && !entry->payload_unclear;
  return (flipmark_result){
      .verdict = best->verdict,
      .p_value = exp(ln_p),
      .log10_p = ln_p / M_LN10,
      .alpha = alpha,
      .key = entry->key,
      .tokens = best->units,
      .scored = best->outcome.scored,
      .score = best->outcome.score,
      .payload = has_payload ? entry->payload : FLIPMARK_NO_PAYLOAD,
      .payload_unclear = entry->payload_unclear,
      .cleaned = best->form.pass > 0 || best->form.family == FM_MARKED_UP_TOKENS,
      .by_model = best->by_model,
      .words = entry->key->info.words,
  };
}

/* ---- From units to the caller's text ---- */

typedef struct {
  size_t bytes, characters;
} cursor;

static void advance(cursor *at, const char *text, size_t to) {
  enum { RUN = 240 }; /* A count that fits a byte is made sixteen bytes at a time. */
  while (at->bytes < to) {
    size_t end = MIN(at->bytes + RUN, to);
    uint8_t characters = 0;
    for (size_t i = at->bytes; i < end; i++) characters += !fm_is_continuation(text[i]);
    *at = (cursor){end, at->characters + characters};
  }
}

/* A stretch that holds no whole word stays as it is. */
static void trim_to_words(const flipmark_query *query, size_t *start, size_t *end) {
  size_t first = fm_word_edge_after(query->text, query->length, *start),
         last = fm_word_edge_before(query->text, query->length, *end);
  if (first >= last) return;
  *start = first;
  *end = last;
}

/* Returns the length of the text in characters. */
static size_t place_spans(const fm_forms *forms, fm_form form, const flipmark_tokens *units,
                          flipmark_span *spans, size_t count) {
  const char *text = forms->query.text;
  cursor at = {0};
  for (flipmark_span *span = spans; span < spans + count; span++) {
    size_t from = fm_form_start_byte(forms, form, units, span->start),
           to = fm_form_end_byte(forms, form, units, span->end);
    trim_to_words(&forms->query, &from, &to);
    advance(&at, text, from);
    cursor start = at;
    advance(&at, text, to);
    *span = (flipmark_span){start.characters, at.characters, start.bytes, at.bytes, span->log10_p};
  }
  advance(&at, text, forms->query.length);
  return at.characters;
}

static void place_evidence(const fm_forms *forms, fm_form form, const flipmark_tokens *units,
                           flipmark_evidence *evidence) {
  for (size_t i = 0, last = 0; i < units->count; i++) {
    size_t end = fm_form_end_byte(forms, form, units, i + 1);
    last = MAX(last, end);
    evidence[i].end_byte = (uint32_t)last;
  }
}

static flipmark_status add_spans(finding *found, const fm_stretches *stretches,
                                 const fm_forms *forms, const fm_trial *best,
                                 const flipmark_tokens *units) {
  flipmark_result *result = &found->result;
  TRY(fm_buffer_reserve(&found->spans, stretches->count * sizeof(flipmark_span)));
  flipmark_span *spans = found->spans.data;
  for (size_t i = 0; i < stretches->count; i++) {
    const fm_stretch *stretch = fm_stretches_at(stretches, i);
    double log10_p = MIN(stretch->ln_p + best->ln_price, 0) / M_LN10;
    spans[i] = (flipmark_span){stretch->start, stretch->end, 0, 0, MAX(log10_p, result->log10_p)};
  }
  size_t length = units->count, covered = 0;
  if (!fm_forms_are_ids(forms))
    length = place_spans(forms, best->form, units, spans, stretches->count);
  for (size_t i = 0; i < stretches->count; i++) covered += spans[i].end - spans[i].start;
  result->spans = spans;
  result->span_count = stretches->count;
  result->share = (float)((double)covered / (double)MAX(length, 1));
  return FLIPMARK_OK;
}

static flipmark_status add_details(fm_results *results, fm_trials *trials,
                                   const fm_ring_entry *entry, finding *found) {
  const fm_trial *best = &entry->best;
  flipmark_tokens units;
  TRY(fm_trials_return_to(trials, entry, &units));
  fm_report report = {.most_ln_p = log(trials->alpha) - best->ln_price,
                      .spans = &results->stretches};
  results->stretches.count = 0;
  if (results->with_evidence) {
    size_t bytes = units.count * sizeof(flipmark_evidence);
    TRY(fm_buffer_reserve(&found->evidence, bytes));
    found->result.evidence = report.evidence = memset(found->evidence.data, 0, bytes);
    if (!fm_forms_are_ids(&trials->forms))
      place_evidence(&trials->forms, best->form, &units, report.evidence);
  }
  TRY(best->by_model ? fm_model_test_report(trials->model, entry->key, best->variant, &report)
                     : fm_key_test_report(&trials->test, best->variant, &report));
  if (best->verdict != FLIPMARK_MARKED) return FLIPMARK_OK;
  fm_stretches_bridge(report.spans, FM_SHORTEST_GAP);
  return add_spans(found, report.spans, &trials->forms, best, &units);
}

/* ---- One result for each key that was found ---- */

static flipmark_status make_room(fm_results *results, size_t count) {
  if (count <= results->finding_room) return FLIPMARK_OK;
  TRY(fm_buffer_reserve(&results->found, count * sizeof(flipmark_result *)));
  TRY(fm_buffer_reserve(&results->findings, count * sizeof(finding)));
  for (; results->finding_room < count; results->finding_room++)
    ((finding *)results->findings.data)[results->finding_room] = (finding){0};
  return FLIPMARK_OK;
}

static flipmark_status make_finding(fm_results *results, fm_trials *trials,
                                    const fm_ring_entry *entry, size_t index) {
  finding *found = (finding *)results->findings.data + index;
  ((const flipmark_result **)results->found.data)[index] = &found->result;
  found->result = summarise(entry, trials->alpha);
  if (entry->best.verdict != FLIPMARK_MARKED && !results->with_evidence) return FLIPMARK_OK;
  return add_details(results, trials, entry, found);
}

/* Ties go by the ring's order, which is that of the findings in memory. */
static int by_strength(const void *left, const void *right) {
  const flipmark_result *a = *(const flipmark_result *const *)left,
                        *b = *(const flipmark_result *const *)right;
  if (a->log10_p != b->log10_p) return a->log10_p < b->log10_p ? -1 : 1;
  return a < b ? -1 : a > b;
}

static bool is_found(const fm_ring_entry *entry) {
  return entry->tried && entry->best.verdict == FLIPMARK_MARKED;
}

flipmark_status fm_results_make(fm_results *results, fm_trials *trials,
                                const flipmark_result **result) {
  const fm_ring_entry *ring = fm_entry_at(trials, 0), *best = ring;
  size_t count = 0;
  for (const fm_ring_entry *entry = ring; entry < ring + trials->key_count; entry++) {
    count += is_found(entry);
    if (!best->tried || (entry->tried && fm_trial_is_better(&entry->best, &best->best)))
      best = entry;
  }
  TRY(make_room(results, MAX(count, 1)));
  if (!count) TRY(make_finding(results, trials, best, 0));
  for (size_t i = 0, made = 0; made < count; i++)
    if (is_found(&ring[i])) TRY(make_finding(results, trials, &ring[i], made++));

  const flipmark_result **found = results->found.data;
  if (count > 1) qsort(results->found.data, count, sizeof(flipmark_result *), by_strength);
  for (size_t i = 0; i < count; i++) {
    flipmark_result *own = &((finding *)results->findings.data)[i].result;
    own->found = found;
    own->found_count = count;
    own->several_keys = count > 1;
  }
  *result = found[0];
  return FLIPMARK_OK;
}

void fm_results_free(fm_results *results) {
  for (size_t i = 0; i < results->finding_room; i++) {
    finding *found = (finding *)results->findings.data + i;
    fm_buffer_free(&found->spans);
    fm_buffer_free(&found->evidence);
  }
  fm_buffer_free(&results->findings);
  fm_buffer_free(&results->found);
  fm_buffer_free(&results->stretches.buffer);
}
