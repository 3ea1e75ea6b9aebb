/* A detector tries every key, variant and form, pays for them all, and reports what it finds. */
#include "detect/costs.h"
#include "detect/results.h"

#include <stdlib.h>

struct flipmark_detector {
  fm_trials trials;
  fm_results results;
};

flipmark_status flipmark_detector_new(const flipmark_detector_options *options,
                                      flipmark_detector **detector) {
  REQUIRE(detector);
  *detector = NULL;
  flipmark_detector_options own = {0};
  if (options) TAKE_STRUCT(&own, options, flipmark_detector_options, progress);
  if (!(own.alpha >= 0 && own.alpha < 1))
    return FAIL(ARGUMENT, "alpha is %g, but must be above 0 and below 1", own.alpha);
  const fm_backend *backend;
  TRY(fm_backend_choose(&backend));
  flipmark_detector *made = calloc(1, sizeof *made);
  if (!made) return FAIL_MEMORY();
  made->trials = (fm_trials){
      .alpha = own.alpha == 0 ? FLIPMARK_DEFAULT_ALPHA : own.alpha,
      .progress = {.callback = own.progress, .self = own.progress_self},
      .forms = {.backend = backend, .as_is = own.whole},
      .test = {.backend = backend, .whole = own.whole, .progress = &made->trials.progress},
  };
  made->trials.aside = made->trials.test;
  made->results.with_evidence = own.evidence;
  *detector = made;
  return FLIPMARK_OK;
}

/* The id does not cover the tokenizer, and one secret may have been used with two. */
static bool is_same_key(const flipmark_key *a, const flipmark_key *b) {
  return strcmp(a->id, b->id) == 0 && strcmp(a->fingerprint, b->fingerprint) == 0 &&
         (!*a->splitting || !*b->splitting || strcmp(a->splitting, b->splitting) == 0);
}

flipmark_status flipmark_detector_add_key(flipmark_detector *detector, const flipmark_key *key,
                                          const flipmark_tokenizer *tokenizer) {
  REQUIRE(detector);
  REQUIRE(key);
  fm_trials *trials = &detector->trials;
  if (key->info.signs)
    return FAIL(ARGUMENT,
                "key %s signs, and its noise is public, so no score proves anything; verify with a "
                "checker of flipmark_text.h",
                key->id);
  if (key->info.words) tokenizer = NULL;
  if (tokenizer) TRY(flipmark_key_check_tokenizer(key, tokenizer));
  TRY(fm_buffer_grow(&trials->ring, (trials->key_count + 1) * sizeof(fm_ring_entry)));
  fm_ring_entry *entry = fm_entry_at(trials, 0), *end = entry + trials->key_count;
  while (entry < end && !is_same_key(entry->key, key)) entry++;
  if (entry == end) {
    *entry = (fm_ring_entry){.key = key};
    trials->key_count++;
  }
  if (tokenizer) entry->tokenizer = *tokenizer;
  return FLIPMARK_OK;
}

flipmark_status flipmark_detector_set_model(flipmark_detector *detector,
                                            const flipmark_model *model) {
  REQUIRE(detector);
  fm_trials *trials = &detector->trials;
  if (!trials->key_count)
    return FAIL(ARGUMENT, "the detector has no key; add its keys before the model");
  fm_model_test *test;
  TRY(fm_model_test_new(model, &trials->test, &test));
  flipmark_status status = FLIPMARK_ERROR_ARGUMENT;
  for (size_t i = trials->key_count; i-- && status;)
    status = fm_model_test_suits(test, fm_entry_at(trials, i)->key);
  fm_model_test_free(status ? test : trials->model);
  if (!status) trials->model = test;
  return status;
}

double flipmark_detector_estimate(const flipmark_detector *detector, size_t length) {
  if (!detector || !detector->trials.key_count) return 0;
  return fm_trials_estimate(&detector->trials, (double)length / FM_BYTES_A_TOKEN);
}

flipmark_status flipmark_detect(flipmark_detector *detector, const flipmark_query *query,
                                const flipmark_result **result) {
  REQUIRE(detector);
  REQUIRE(result);
  *result = NULL;
  CHECK_SIZE(query, flipmark_query);
  TRY(fm_trials_run(&detector->trials, query));
  return fm_results_make(&detector->results, &detector->trials, result);
}

flipmark_status flipmark_detect_ids(flipmark_detector *detector, const flipmark_token *ids,
                                    size_t count, const flipmark_result **result) {
  flipmark_query query = {.size = sizeof query, .ids = ids, .count = count};
  return flipmark_detect(detector, &query, result);
}

flipmark_status flipmark_detect_text(flipmark_detector *detector, const char *text, size_t length,
                                     const flipmark_result **result) {
  flipmark_query query = {.size = sizeof query, .text = length ? text : "", .length = length};
  return flipmark_detect(detector, &query, result);
}

void flipmark_detector_free(flipmark_detector *detector) {
  if (!detector) return;
  fm_trials_free(&detector->trials);
  fm_results_free(&detector->results);
  free(detector);
}
