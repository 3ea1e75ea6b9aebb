/* flipmark as the last step of a llama.cpp sampler chain.
 *
 * Each function returns NULL, or a message that names the cause and the way out. A message lasts
 * until the next call on that chain or thread. SPDX-License-Identifier: Apache-2.0 */
#ifndef FLIPMARK_LLAMA_H
#define FLIPMARK_LLAMA_H

#include <flipmark.h>

#ifdef __cplusplus
extern "C" {
#endif

struct llama_sampler;
struct llama_vocab;

#define FLIPMARK_LLAMA_CHECKED FLIPMARK_API __attribute__((warn_unused_result)) const char *

/* Makes flipmark choose the chain's tokens. Call it where you would add llama_sampler_init_dist.
 * The samplers already in the chain move inside flipmark's, and run after a green list's bias and
 * before the draw. Samplers that are added later see only the chosen token.
 *
 * Accept, reset, clone and free the chain as usual. Tokens accepted before the first draw are the
 * prompt. If it ends as a recent response did, or with an unfinished assistant's turn, the mark
 * goes on from that text. After an end-of-generation token, the next draw starts a new response.
 *
 * A draw that fails gives the end-of-sequence token, and so does each later one until the chain is
 * reset. flipmark_llama_receipt then returns the cause.
 *
 * The vocabulary is checked against the key, and both must outlive the chain and its clones. A NULL
 * key gives unmarked text, and NULL options give the defaults. With no `memory` in the options, the
 * process's chains share one. On failure the chain is unchanged. */
FLIPMARK_LLAMA_CHECKED flipmark_llama_attach(struct llama_sampler *chain,
                                             const struct llama_vocab *vocab,
                                             const flipmark_key *key,
                                             const flipmark_sampler_options *options);

/* Makes the `vocabulary` of the options. Without one, each attach spends some milliseconds on its
 * own. The strings may be NULL, and mean what they do in flipmark_vocabulary_options. */
FLIPMARK_LLAMA_CHECKED flipmark_llama_vocabulary(const struct llama_vocab *vocab,
                                                 const char *chat_template,
                                                 const char *reasoning_end,
                                                 flipmark_vocabulary **made);

/* The receipt restarts after the first `text` in a response, in place of the model's own end of
 * reasoning. "" turns that off. Call it between responses. */
#define FLIPMARK_LLAMA_REASONING_END_LIMIT 63
FLIPMARK_LLAMA_CHECKED flipmark_llama_set_reasoning_end(struct llama_sampler *chain,
                                                        const char *text);

/* Says that a grammar outside the chain governs its text, so that `ensure` leaves that alone. One
 * in the chain is noticed. Otherwise `ensure` looks past the chain's temperature and truncation,
 * but never past its masks, biases and penalties. */
FLIPMARK_LLAMA_CHECKED flipmark_llama_constrain(struct llama_sampler *chain, bool constrained);

/* Judges the current response, or the one that just ended. Set receipt->size first. */
FLIPMARK_LLAMA_CHECKED flipmark_llama_receipt(struct llama_sampler *chain,
                                              flipmark_receipt *receipt);

#ifdef __cplusplus
}
#endif
#endif
