#include "options.h"

/* Word keys and `ensure` need a vocabulary, and for this any will do. */
const char *options_check(const flipmark_key *key, const flipmark_sampler_options *options) {
  flipmark_vocabulary_options one_token = {
      .size = sizeof one_token, .count = 1, .bytes = "a", .ends = (uint32_t[]){1}};
  flipmark_vocabulary *vocabulary = NULL;
  flipmark_sampler *trial = NULL;
  flipmark_status status = flipmark_vocabulary_new(&one_token, &vocabulary);
  flipmark_sampler_options with_vocabulary = *options;
  with_vocabulary.vocabulary = vocabulary;
  if (!status) status = flipmark_sampler_new(key, &with_vocabulary, &trial);
  flipmark_sampler_free(trial);
  flipmark_vocabulary_free(vocabulary);
  return status ? flipmark_last_error() : NULL;
}
