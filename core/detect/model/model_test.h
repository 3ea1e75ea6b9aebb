/* The test with a model's help, for `pf` and `gumbel`. */
#pragma once

#include "detect/key_test.h"
#include "detect/model/points.h"
#include "detect/model/reading.h"

/* How the default detector shares a p-value out. The plain test stays in, for when the model is no
 * help. */
#define FM_PLAIN_SHARE 0.2

typedef struct fm_model_test fm_model_test;

/* It takes its settings from the plain test. */
flipmark_status fm_model_test_new(const flipmark_model *model, const fm_key_test *plain,
                                  fm_model_test **test);
/* Says why not, as an error. */
flipmark_status fm_model_test_suits(const fm_model_test *test, const flipmark_key *key);
bool fm_model_test_helps(const fm_model_test *test, const flipmark_key *key);

/* Call it before each text, since the model may have a new prompt. */
void fm_model_test_forget(fm_model_test *test);
/* Runs the model, unless these are the ids that it last read. */
flipmark_status fm_model_test_read(fm_model_test *test, const flipmark_token *ids, size_t count);
/* The same for a text's words, whose ids are borrowed. */
flipmark_status fm_model_test_read_words(fm_model_test *test, const char *text, size_t length,
                                         const flipmark_token *words, size_t count);
/* These mirror detect/key_test.h. The outcome has paid for its share, and its score is in nats. */
flipmark_status fm_model_test_variant(fm_model_test *test, const flipmark_key *key,
                                      uint32_t variant, fm_outcome *outcome);
flipmark_status fm_model_test_report(fm_model_test *test, const flipmark_key *key, uint32_t variant,
                                     const fm_report *report);
void fm_model_test_free(fm_model_test *test);
