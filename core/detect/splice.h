/* The tokens of a form that changes a long text only here and there. They are an earlier form's,
 * with the stretches that changed encoded again. */
#pragma once

#include "units/passes.h"

typedef struct {
  const fm_pass *pass; /* Whose they are, or NULL. */
  const flipmark_tokenizer *tokenizer;
  size_t count;
  fm_buffer ids, ends;
} fm_kept_tokens;

/* Start with zeros. */
typedef struct {
  fm_kept_tokens base, spliced;
} fm_splicer;

/* Gives a form's tokens, until the next call. It may give their ends unasked. */
flipmark_status fm_splicer_encode(fm_splicer *splicer, const flipmark_tokenizer *tokenizer,
                                  fm_passes *passes, size_t pass, bool with_ends,
                                  flipmark_tokens *tokens);
/* Call it before each new text. */
void fm_splicer_forget(fm_splicer *splicer);
void fm_splicer_free(fm_splicer *splicer);
