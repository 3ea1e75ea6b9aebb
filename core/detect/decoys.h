/* A true bound for SynthID, whose bits are not independent: its hash is linear in the tokens, so in
 * regular text, such as a count or a table of digits, they lean together.
 *
 * Its layer keys are independent, though. The possible keys are split into fixed classes, and the
 * others of a layer's class are its decoys. For a text made without the key, each layer's key is as
 * likely to be any of its class, whatever the hash does. So the text is scored under every decoy,
 * and those totals are the layer's exact law. */
#pragma once

#include "detect/progress.h"
#include "key/key.h"

/* Chernoff's bound on ln P(the positions score as much as they do). */
flipmark_status fm_bound_by_decoys(const fm_backend *backend, const flipmark_key *key,
                                   const flipmark_token *ids, const uint32_t *positions,
                                   size_t count, fm_progress *progress, fm_buffer *scratch,
                                   double *ln_p);
