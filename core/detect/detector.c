#include "detect/detector.h"

#include <stdlib.h>

flipmark_status flipmark_detector_new(const flipmark_detector_options *options,
                                      flipmark_detector **detector) {
  static const flipmark_detector_options defaults = {.size = sizeof defaults};
  REQUIRE(detector);
  *detector = NULL;
  if (!options) options = &defaults;
  CHECK_SIZE(options, flipmark_detector_options);
  if (!(options->alpha >= 0 && options->alpha < 1))
    return FAIL(ARGUMENT, "alpha is %g, but must be above 0 and below 1", options->alpha);
  const fm_backend *backend;
  TRY(fm_backend_choose(&backend));
  flipmark_detector *made = calloc(1, sizeof *made);
  if (!made) return FAIL_MEMORY();
  made->options = *options;
  if (options->alpha == 0) made->options.alpha = FLIPMARK_DEFAULT_ALPHA;
  made->test = (fm_key_test){.backend = backend, .whole = options->whole};
  *detector = made;
  return FLIPMARK_OK;
}

flipmark_status flipmark_detector_add_key(flipmark_detector *detector, const flipmark_key *key,
                                          const flipmark_tokenizer *tokenizer) {
  REQUIRE(detector);
  REQUIRE(key);
  if (tokenizer) TRY(flipmark_key_check_tokenizer(key, tokenizer));
  TRY(fm_buffer_grow(&detector->ring, (detector->key_count + 1) * sizeof(fm_ring_entry)));
  fm_ring_entry *entry = fm_entry_at(detector, 0), *end = entry + detector->key_count;
  /* The id does not cover the tokenizer, and one secret may have been used with two. */
  while (entry < end && (strcmp(entry->key->id, key->id) != 0 ||
                         strcmp(entry->key->fingerprint, key->fingerprint) != 0))
    entry++;
  if (entry == end) {
    *entry = (fm_ring_entry){.key = key};
    detector->key_count++;
  }
  if (tokenizer) entry->tokenizer = *tokenizer;
  return FLIPMARK_OK;
}

flipmark_status flipmark_detector_set_model(flipmark_detector *detector,
                                            const flipmark_model *model) {
  REQUIRE(detector);
  if (!detector->key_count)
    return FAIL(ARGUMENT, "the detector has no key; add its keys before the model");
  fm_model_test *test;
  TRY(fm_model_test_new(model, detector->test.backend, detector->options.whole, &test));
  flipmark_status status = FLIPMARK_ERROR_ARGUMENT;
  for (size_t i = detector->key_count; i-- && status;)
    status = fm_model_test_suits(test, fm_entry_at(detector, i)->key);
  fm_model_test_free(status ? test : detector->model);
  if (!status) detector->model = test;
  return status;
}

void flipmark_detector_free(flipmark_detector *detector) {
  if (!detector) return;
  fm_model_test_free(detector->model);
  fm_passes_free(&detector->passes);
  fm_key_test_free(&detector->test);
  fm_buffer_free(&detector->ring);
  fm_buffer_free(&detector->stretches.buffer);
  fm_buffer_free(&detector->spans);
  fm_buffer_free(&detector->evidence);
  free(detector);
}

flipmark_status flipmark_detect_ids(flipmark_detector *detector, const flipmark_token *ids,
                                    size_t count, const flipmark_result **result) {
  REQUIRE(detector);
  REQUIRE(result);
  TRY(fm_start_text(detector, count, result));
  if (count) REQUIRE(ids);
  TRY(fm_check_ids(ids, count));
  fm_key_test_set_text(&detector->test, ids, count);
  for (size_t i = 0; i < detector->key_count; i++)
    TRY(fm_try_key(detector, fm_entry_at(detector, i), 0, 1));
  if (detector->model) TRY(fm_try_model(detector, 0, 1));
  if (fm_summarise(detector)) TRY(fm_add_details(detector));
  *result = &detector->result;
  return FLIPMARK_OK;
}
