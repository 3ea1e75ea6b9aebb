/* The test with a model's help, for `pf` and `gumbel`. */
#pragma once

#include "assist/points.h"
#include "assist/reading.h"
#include "detect/test.h"

/* How the default detector shares a p-value out. The plain test stays in, for when the model is no
 * help. */
#define FM_PLAIN_SHARE 0.2

typedef struct fm_assistant fm_assistant;

flipmark_status fm_assistant_new(const flipmark_model *model, const fm_backend *backend, bool whole,
                                 fm_assistant **assistant);
/* Says why not, as an error. */
flipmark_status fm_assistant_suits(const fm_assistant *assistant, const flipmark_key *key);
bool fm_assistant_helps(const fm_assistant *assistant, const flipmark_key *key);

/* Runs the model. */
flipmark_status fm_assistant_read(fm_assistant *assistant, const flipmark_token *ids, size_t count);
/* These mirror detect/test.h. The outcome has paid for its share, and its score is in nats. */
flipmark_status fm_assistant_test(fm_assistant *assistant, const flipmark_key *key,
                                  uint32_t variant, fm_outcome *outcome);
flipmark_status fm_assistant_report(fm_assistant *assistant, const flipmark_key *key,
                                    uint32_t variant, double most_ln_p, fm_stretches *spans,
                                    flipmark_evidence *evidence);
void fm_assistant_free(fm_assistant *assistant);
