/* flipmark: watermark text while a language model writes it, and find the mark later.
 *
 * There is nothing to initialise, and the library never prints or aborts. A struct that the caller
 * fills starts with `size`, which is its sizeof, so that later releases can add fields. Structs
 * that the library hands out grow at their end. SPDX-License-Identifier: Apache-2.0 */
#ifndef FLIPMARK_H
#define FLIPMARK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FLIPMARK_VERSION "0.1.0"

#ifndef FLIPMARK_API
#define FLIPMARK_API __attribute__((visibility("default")))
#endif
#define FLIPMARK_CHECKED FLIPMARK_API __attribute__((warn_unused_result)) flipmark_status

typedef int32_t flipmark_token;
#define FLIPMARK_TOKEN_LIMIT (1 << 24) /* Ids lie in [0, this). */
#define FLIPMARK_TEXT_LIMIT (1 << 30)  /* The most bytes, or ids, in one text. */

/* ---- Errors and back ends ---- */

typedef enum {
  FLIPMARK_OK = 0,
  FLIPMARK_ERROR_ARGUMENT,   /* A setting, id, text or row of logits is not valid. */
  FLIPMARK_ERROR_MEMORY,     /* An allocation failed. */
  FLIPMARK_ERROR_SYSTEM,     /* A file or the random source failed; errno says how. */
  FLIPMARK_ERROR_KEY,        /* A key file is damaged, or is no key file. */
  FLIPMARK_ERROR_TOKENIZER,  /* The tokenizer is missing, failed, or is not the key's. */
  FLIPMARK_ERROR_UNMARKABLE, /* These settings would leave the text unmarked. */
  FLIPMARK_ERROR_MODEL,      /* The model that helps a detector failed. */
  FLIPMARK_ERROR_CANCELLED,  /* A detector's `progress` stopped it. */
} flipmark_status;

/* The cause of this thread's last failure, and the way out. It never holds a secret. */
FLIPMARK_API const char *flipmark_last_error(void);
/* Blanks, in place, whatever could be a secret's digits, and returns whether there were any. Pass
 * it your own messages before you cut them short, and any name before it goes to a server. */
FLIPMARK_API bool flipmark_hide_secrets(char *message);

/* The back ends that this CPU can run, fastest first, and NULL past the last. Samplers and
 * detectors take the first, or the one that FLIPMARK_BACKEND names when they are made. */
FLIPMARK_API const char *flipmark_backend_name(size_t index);

/* ---- Tokenizers, which the caller supplies ---- */

typedef struct {
  const flipmark_token *ids;
  const uint32_t *ends; /* For each token, the byte of the text after its last. */
  size_t count;
} flipmark_tokens;

typedef struct {
  size_t size;
  void *self;
  /* Encodes valid UTF-8. It adds no special token, and reads the spelling of one as plain text.
   * `ends` is needed only `with_ends`. The arrays stay the tokenizer's, and must last until its
   * next call. Returns NULL, or a message that says why it failed. */
  const char *(*encode)(void *self, const char *text, size_t length, bool with_ends,
                        flipmark_tokens *out);
} flipmark_tokenizer;

/* ---- Vocabularies: what each token spells. Immutable, so threads may share one ---- */

typedef struct flipmark_vocabulary flipmark_vocabulary;

typedef struct {
  size_t size;
  size_t count; /* Ids from here on count as controls that spell nothing. */
  /* Each token's bytes as they read in the middle of a text, end to end. A control token is spelled
   * as in a chat template. */
  const char *bytes;
  const uint32_t *ends;
  /* Each of these may be NULL. */
  const bool *controls;      /* The tokens that a reader never gets, such as the end of a turn. */
  const char *chat_template; /* It and the tokens tell how the model marks its reasoning. */
  const char *reasoning_end; /* Overrides that; "" says that nothing is hidden. */
} flipmark_vocabulary_options;

/* It copies what it needs. */
FLIPMARK_CHECKED flipmark_vocabulary_new(const flipmark_vocabulary_options *options,
                                         flipmark_vocabulary **vocabulary);
FLIPMARK_API void flipmark_vocabulary_free(flipmark_vocabulary *vocabulary);

/* ---- Signers: Ed25519, which this library borrows. flipmark_text.h has one ---- */

#define FLIPMARK_SIGNATURE_SIZE 64

typedef struct {
  flipmark_status (*public_key)(const uint8_t seed[32], uint8_t public_key[32]);
  /* Signs a stretch of a response, as docs/signatures.md says. */
  flipmark_status (*sign)(const uint8_t seed[32], const char *text, size_t length,
                          uint8_t signature[FLIPMARK_SIGNATURE_SIZE]);
} flipmark_signer;

/* ---- Keys: immutable, so threads may share one ---- */

typedef struct flipmark_key flipmark_key;

/* A zero or NULL field takes its default. A setting that the scheme lacks is an error. */
typedef struct {
  size_t size;
  const char *scheme;  /* "pf" (the default), "gumbel", "green-red", "unigram" or "cgz". */
  uint32_t context;    /* Tokens that seed the noise, 1 to 14. */
  uint32_t variants;   /* Payloads that the key can carry, up to 2^20. */
  double gamma;        /* The green share of the vocabulary, a multiple of 1/256. */
  double delta;        /* What a green logit gains. */
  bool undetectable;   /* Use seeded blocks. The default scheme is then "gumbel". */
  uint32_t seed_bits;  /* Surprisal in a block's seed; implies `undetectable`. */
  uint32_t vocabulary; /* The number of token ids. "cgz" needs it. */
  const flipmark_tokenizer *tokenizer; /* Its fingerprint is kept. NULL: a key for ids only. */
  const char *tokenizer_name;          /* A hub name or a path, where it can be found later. */
  bool words; /* Mark words, not tokens: one "pf" or "gumbel" key then serves every model. */
  /* Makes a word key that signs, so that its public half can verify. The default is "gumbel". */
  const flipmark_signer *signer;
} flipmark_key_options;

/* Another engine's mark, as docs/other-engines.md gives it. What does not apply is 0. */
typedef struct {
  size_t size;
  const uint64_t *secret;
  size_t secret_count;
  double mix;
  uint32_t history, table_size;
  uint32_t source_bits; /* If the engine derives its secret from a number, the bits in that. */
} flipmark_engine_mark;

typedef enum {
  FLIPMARK_RULE_DEFAULT, /* The key's rule. With no key, Permute-and-Flip. */
  FLIPMARK_RULE_PF,
  FLIPMARK_RULE_SOFTMAX,
} flipmark_rule;

/* All that is public about a key. What does not apply is 0 or NULL. */
typedef struct {
  const char *id; /* 16 hex digits. */
  const char *scheme;
  uint32_t context, variants, seed_bits, bits;
  double gamma, delta;
  const char *tokenizer;   /* A hub name, or an absolute path. */
  const char *fingerprint; /* 16 hex digits. */
  bool biases_logits;      /* A green list: see flipmark_sampler_bias. It marks greedy text too. */
  bool words;
  const char *splitting;     /* A second fingerprint, which keys made by 0.1.0 lack. */
  const char *warning;       /* Why the secret is at risk. Show it to the user. */
  flipmark_rule rule;        /* The law of its draws. */
  const char *gpu_kernel;    /* The CUDA kernel that draws by it, if any does. */
  bool signs;                /* Its mark is a signature, which flipmark_text.h verifies. */
  bool is_public;            /* It has no secret, so it only verifies. */
  const uint8_t *public_key; /* 32 bytes. */
} flipmark_key_info;

FLIPMARK_CHECKED flipmark_key_generate(const flipmark_key_options *options, flipmark_key **key);
/* Makes a key that only detects. `options` names the scheme, the context and the tokenizer. */
FLIPMARK_CHECKED flipmark_key_import(const flipmark_key_options *options,
                                     const flipmark_engine_mark *mark, flipmark_key **key);
/* Makes the half of a signing key that anyone may have. */
FLIPMARK_CHECKED flipmark_key_public(const flipmark_key *key, flipmark_key **public_half);
FLIPMARK_CHECKED flipmark_key_load(const char *path, flipmark_key **key);
/* Creates the file with mode 0600 (public: 0644), whole or not at all. It never overwrites. */
FLIPMARK_CHECKED flipmark_key_save(const flipmark_key *key, const char *path);
/* The text of a key file, secret included, for keys that live in a secret store. */
#define FLIPMARK_KEY_TEXT_SIZE 8192
FLIPMARK_CHECKED flipmark_key_parse(const char *text, size_t length, flipmark_key **key);
FLIPMARK_API void flipmark_key_export(const flipmark_key *key, char text[FLIPMARK_KEY_TEXT_SIZE]);
/* Valid as long as the key. */
FLIPMARK_API const flipmark_key_info *flipmark_key_describe(const flipmark_key *key);
/* Fails, naming both fingerprints, if the key was made for another tokenizer. */
FLIPMARK_CHECKED flipmark_key_check_tokenizer(const flipmark_key *key,
                                              const flipmark_tokenizer *tokenizer);
/* A secret for message authentication codes. It tells nothing about the key's marks. */
FLIPMARK_API void flipmark_key_derive_tag_secret(const flipmark_key *key, uint8_t secret[32]);
/* Keyed hashes by which a log knows a text again, without holding it. Case, accents, punctuation,
 * wrapping and Markdown's markup change neither. Only `numbers` changes with the text's digits. */
typedef struct {
  char letters[33], numbers[17]; /* Hex digits. */
} flipmark_digest;
/* Returns false, and gives empty strings, for a text so short that people write it too, and
 * for a public file. */
FLIPMARK_API bool flipmark_key_digest(const flipmark_key *key, const char *text, size_t length,
                                      flipmark_digest *digest);
/* Wipes the secret. Like every free here, it accepts NULL. */
FLIPMARK_API void flipmark_key_free(flipmark_key *key);

/* ---- Verdicts ---- */

typedef enum {
  FLIPMARK_NO_EVIDENCE, /* This does not mean that a person wrote the text. */
  FLIPMARK_MARKED,
  FLIPMARK_TOO_SHORT, /* Not marked, with fewer than 16 scored positions. */
} flipmark_verdict;

/* "no-evidence", "marked" or "too-short". */
FLIPMARK_API const char *flipmark_verdict_name(flipmark_verdict verdict);

#define FLIPMARK_DEFAULT_ALPHA 1e-6
#define FLIPMARK_NO_PAYLOAD (-1)

/* ---- Samplers: one response each, used by one thread at a time ---- */

typedef struct flipmark_sampler flipmark_sampler;

/* How recent responses ended, so that a call that continues one carries its mark on. It takes 11 MB
 * at most. Threads, keys and models may share one. */
typedef struct flipmark_memory flipmark_memory;
FLIPMARK_CHECKED flipmark_memory_new(flipmark_memory **memory);
FLIPMARK_API void flipmark_memory_free(flipmark_memory *memory);

/* Start from FLIPMARK_SAMPLER_DEFAULTS. The order is temperature, top-k, top-p, min-p, and ties at
 * the edge of a cut are kept. */
typedef struct {
  size_t size;
  double temperature;  /* 0 is greedy decoding, which needs `ensure` or a green list. */
  uint32_t top_k;      /* 0: off. */
  double top_p;        /* 1: off. 0 leaves the best token, as greedy decoding does. */
  double min_p;        /* 0: off. */
  double warm_up_bits; /* Surprisal drawn without the key first, so that answers vary. */
  int32_t payload;     /* Needed by a key with variants. */
  flipmark_rule rule;  /* For unmarked decoding. It may not contradict a key. */
  bool seeded;         /* If false, fresh noise comes from the operating system. */
  uint64_t seed;
  /* Word keys and `ensure` need it. With it, a receipt leaves out controls and hidden reasoning. */
  const flipmark_vocabulary *vocabulary;
  flipmark_memory *memory; /* Or NULL. */
  /* Be detectable by this many visible tokens, at any temperature, by straying from the draw that
   * was asked for where evidence is missing. 0: off. */
  uint32_t ensure;
  double ensure_depth;           /* How far below the best logit it may go, in nats. 0: 4. */
  const flipmark_signer *signer; /* Needed by a key that signs. */
} flipmark_sampler_options;

#ifdef __cplusplus /* Before C++20, naming the fields is an extension. */
#define FLIPMARK_FILLED(type, ...) (__extension__ type{.size = sizeof(type), __VA_ARGS__})
#else
#define FLIPMARK_FILLED(type, ...) {.size = sizeof(type), __VA_ARGS__}
#endif
#define FLIPMARK_SAMPLER_DEFAULTS                                                                  \
  FLIPMARK_FILLED(flipmark_sampler_options, .temperature = 1, .top_k = 0, .top_p = 1, .min_p = 0,  \
                  .warm_up_bits = 8, .payload = FLIPMARK_NO_PAYLOAD,                               \
                  .rule = FLIPMARK_RULE_DEFAULT, .seeded = false, .seed = 0, .vocabulary = NULL,   \
                  .memory = NULL, .ensure = 0, .ensure_depth = 0, .signer = NULL)

typedef enum { FLIPMARK_F32, FLIPMARK_F16, FLIPMARK_BF16 } flipmark_type;

/* One position's logits, where -inf masks a token. They are read in place. */
typedef struct {
  size_t size;
  const void *values;
  size_t count;
  flipmark_type type;
  ptrdiff_t stride;          /* Bytes from one value to the next. 0: packed. */
  const flipmark_token *ids; /* A candidate list's distinct ids, in any order. NULL: 0, 1, 2... */
  ptrdiff_t id_stride;       /* Bytes from one id to the next. 0: packed. */
} flipmark_logits;

/* What a detector with this key alone and default settings would say of the visible ids. */
typedef struct {
  size_t size;
  size_t tokens; /* Visible tokens. */
  size_t marked; /* Those that the key helped to choose from two or more. */
  size_t scored;
  double log10_p;
  flipmark_verdict verdict;
  size_t moved;          /* Tokens that `ensure` put in place of those drawn. */
  double nats_given_up;  /* How much less likely they were than those, in all. */
  size_t signatures;     /* Whole ones, under a key that signs. The verdict needs one. */
  double signature_sent; /* The share that has been sent of the next. */
} flipmark_receipt;

/* A NULL key gives unmarked decoding; NULL options give the defaults. The key, vocabulary and
 * memory must outlive the sampler and its clones. */
FLIPMARK_CHECKED flipmark_sampler_new(const flipmark_key *key,
                                      const flipmark_sampler_options *options,
                                      flipmark_sampler **sampler);
/* Call it before the first token. If the prompt ends as a response in the memory did, or with an
 * assistant's unfinished turn, that text becomes the response so far, and cannot be rolled back. */
FLIPMARK_CHECKED flipmark_sampler_read_prompt(flipmark_sampler *sampler, const flipmark_token *ids,
                                              size_t count);
/* Says that a grammar or a schema governs what follows, so that `ensure` keeps its hands off. */
FLIPMARK_API void flipmark_sampler_constrain(flipmark_sampler *sampler, bool constrained);
/* For an engine that applies temperature and truncation itself: shows `ensure` the logits before
 * those steps, but after masks and penalties. The choice that follows may be any of these tokens,
 * so show them again if a mask changes. Without `ensure` it does nothing. */
FLIPMARK_CHECKED flipmark_sampler_show_uncut(flipmark_sampler *sampler,
                                             const flipmark_logits *logits, double temperature);
/* Picks the next token, and leaves the response as it was. Asking again with some tokens masked is
 * as good as masking first. NaN, +inf, or nothing but -inf is an error. */
FLIPMARK_CHECKED flipmark_sampler_choose(flipmark_sampler *sampler, const flipmark_logits *logits,
                                         flipmark_token *token);
/* Chooses for each sampler, from rows `row_stride` bytes apart that share the first row's ids. A
 * row that fails gets the token -1, the others go on, and the first failure is returned. */
FLIPMARK_CHECKED flipmark_sampler_choose_batch(flipmark_sampler *const *samplers, size_t rows,
                                               const flipmark_logits *first_row,
                                               ptrdiff_t row_stride, flipmark_token *tokens);
/* Records the token really used. One that was not just chosen counts as forced. Never pass the
 * prompt. */
FLIPMARK_CHECKED flipmark_sampler_accept(flipmark_sampler *sampler, flipmark_token token);
/* Chooses, then accepts. */
FLIPMARK_CHECKED flipmark_sampler_sample(flipmark_sampler *sampler, const flipmark_logits *logits,
                                         flipmark_token *token);
/* For an engine that applies temperature, truncation or beam search itself: adds a green list's
 * bias to the f32 logits, writing through `values`. Call it before those steps. Choices at this
 * position then add no bias of their own. Under other schemes it does nothing. */
FLIPMARK_CHECKED flipmark_sampler_bias(flipmark_sampler *sampler, const flipmark_logits *logits);
/* Forgets the last `count` accepted tokens, which may be none, and any choice since. It is for
 * drafts: to refuse a token because of what it is, mask it and choose again before accepting. */
FLIPMARK_CHECKED flipmark_sampler_rollback(flipmark_sampler *sampler, size_t count);
/* The accepted tokens, hidden ones too. Valid until the sampler next changes. */
FLIPMARK_API const flipmark_token *flipmark_sampler_tokens(const flipmark_sampler *sampler,
                                                           size_t *count);
/* What a reader has of the response, if there is a vocabulary. It lasts as the tokens do. */
FLIPMARK_API const char *flipmark_sampler_text(const flipmark_sampler *sampler, size_t *length);
/* Starts a new response. A seeded sampler repeats its noise; another gets new noise. */
FLIPMARK_CHECKED flipmark_sampler_reset(flipmark_sampler *sampler);
/* The clone goes on exactly as the original would, until one of them is reseeded. */
FLIPMARK_CHECKED flipmark_sampler_clone(const flipmark_sampler *sampler, flipmark_sampler **clone);
/* Replaces the fresh noise from here on. NULL takes it from the operating system. */
FLIPMARK_CHECKED flipmark_sampler_reseed(flipmark_sampler *sampler, const uint64_t *seed);
/* Says that the reader's text starts after the tokens accepted so far, as it does when hidden
 * reasoning ends. The receipt restarts. */
FLIPMARK_API void flipmark_sampler_start_visible(flipmark_sampler *sampler);
/* Costs one detection of the visible tokens. Set receipt->size first. */
FLIPMARK_CHECKED flipmark_sampler_receipt(const flipmark_sampler *sampler,
                                          flipmark_receipt *receipt);
FLIPMARK_API void flipmark_sampler_free(flipmark_sampler *sampler);

/* ---- Detectors: a ring of keys and working memory, used by one thread at a time ---- */

typedef struct flipmark_detector flipmark_detector;

typedef struct {
  size_t size;
  double alpha;  /* The false-positive rate of a verdict. 0: FLIPMARK_DEFAULT_ALPHA. */
  bool whole;    /* The format's plain test: no search for spans, and no clean-up. */
  bool evidence; /* Fill in each token's evidence. */
  /* Called after every few milliseconds of work, with the share of the text's that is done, but not
   * during one call of a tokenizer or between a model's rows. A quick text may get no call. If it
   * returns false, the detection fails with FLIPMARK_ERROR_CANCELLED; the detector stays usable. */
  bool (*progress)(void *self, double done);
  void *progress_self;
} flipmark_detector_options;

/* What a document's reader dropped, and a model would have written: "## ", "**", "1. ". */
typedef struct {
  uint32_t offset; /* It goes before this byte of the text. */
  char text[28];   /* It ends at a NUL, or fills the array. */
} flipmark_markup;

/* A text, or if `text` is NULL, ids. */
typedef struct {
  size_t size;
  const char
      *text; /* UTF-8. If it looks disguised or reformatted, cleaned copies are tested too. */
  size_t length;
  const flipmark_token *ids; /* A ring's word keys pass over these. */
  size_t count;
  size_t one_of; /* If one verdict is to stand for this many texts, each pays for all. 0: 1. */
  /* In order. Token keys also test the text with these put in, which doubles p. Spans still refer
   * to `text`. */
  const flipmark_markup *markup;
  size_t markup_count;
} flipmark_query;

/* Half-open. `start` and `end` count characters (code points) in a text and tokens in ids. */
typedef struct {
  size_t start, end;
  size_t start_byte, end_byte; /* 0 for ids. */
  double log10_p;
} flipmark_span;

typedef struct {
  uint32_t end_byte; /* In the caller's text, between characters. 0 for ids. */
  float excess;      /* The score above chance, in standard deviations. 0 if not scored. */
  bool scored;
} flipmark_evidence;

/* The p-value has paid for every key, variant, form and span that was tried. The other fields
 * describe the strongest of those tests. */
typedef struct flipmark_result {
  flipmark_verdict verdict;
  double p_value; /* 0 where it underflows; log10_p never does. */
  double log10_p;
  double alpha;
  const flipmark_key *key;
  size_t tokens, scored;
  double score;
  int32_t payload;            /* FLIPMARK_NO_PAYLOAD if there is none, or if it is unclear. */
  bool cleaned;               /* The strongest test was of a cleaned copy of the text. */
  const flipmark_span *spans; /* In order. None unless the verdict is marked. */
  size_t span_count;
  const flipmark_evidence *evidence; /* One for each token, if it was asked for. */
  bool payload_unclear;              /* Two variants were both found. */
  bool by_model;     /* The strongest test had a model's help. Its score is in nats. */
  bool words;        /* The key marks words, so `tokens`, `scored` and `evidence` count those. */
  bool several_keys; /* More than one was found. */
  float share;       /* Of the text's characters, or of the ids, that lie in the spans. */
  /* A result for each key that was found, strongest first. The first is the one that you got. */
  const struct flipmark_result *const *found;
  size_t found_count;
} flipmark_result;

/* NULL options give the defaults. */
FLIPMARK_CHECKED flipmark_detector_new(const flipmark_detector_options *options,
                                       flipmark_detector **detector);
/* Checks the tokenizer against the key; NULL will do for a word key, or if only ids are to be
 * tested. Keys whose tokenizers have one `self` share its work, and a key that is added twice
 * counts once. The key and `self` must outlive the detector. */
FLIPMARK_CHECKED flipmark_detector_add_key(flipmark_detector *detector, const flipmark_key *key,
                                           const flipmark_tokenizer *tokenizer);
/* Roughly how many seconds of one core a text of this many bytes will take. Count an id as 4. A
 * marked or disguised text may take a few times more. It changes nothing, so any thread may ask. */
FLIPMARK_API double flipmark_detector_estimate(const flipmark_detector *detector, size_t length);
/* A result is the detector's, and lasts until its next call. */
FLIPMARK_CHECKED flipmark_detect(flipmark_detector *detector, const flipmark_query *query,
                                 const flipmark_result **result);
/* The same, for a query that holds nothing else. */
FLIPMARK_CHECKED flipmark_detect_ids(flipmark_detector *detector, const flipmark_token *ids,
                                     size_t count, const flipmark_result **result);
FLIPMARK_CHECKED flipmark_detect_text(flipmark_detector *detector, const char *text, size_t length,
                                      const flipmark_result **result);
FLIPMARK_API void flipmark_detector_free(flipmark_detector *detector);

/* ---- A model's help, which finds `pf` and `gumbel` marks in far fewer tokens ---- */

typedef struct flipmark_reading flipmark_reading;

/* What to ask a chat model when the real prompt is not known. */
#define FLIPMARK_NEUTRAL_PROMPT "Write about any topic."

/* Any model with the key's tokenizer will do, and for a word key any model at all. A poor one finds
 * less, but the p-value stays valid. */
typedef struct {
  size_t size;
  void *self;
  const flipmark_tokenizer *tokenizer; /* The model's own. For token keys, it is only checked. */
  uint32_t vocabulary;
  uint32_t window; /* The most ids that `read` may be given. */
  /* Runs the model over its prompt, if any, and then these ids. For each position from `first` on,
   * which is at least 1, it passes flipmark_reading_add the logits that predict the id there.
   * Returns NULL, or a message that says why it failed. */
  const char *(*read)(void *self, const flipmark_token *ids, size_t count, size_t first,
                      flipmark_reading *reading);
  /* What its tokens spell. Word keys need this, and have `tokenizer` encode each text, with no
   * ends. This and its `self` must then outlive the detector. */
  const flipmark_vocabulary *spellings;
} flipmark_model;

/* Call it after adding the keys, one of which at least must suit the model. The model then reads
 * each text once, whatever the number of keys. `self` must outlive the detector. */
FLIPMARK_CHECKED flipmark_detector_set_model(flipmark_detector *detector,
                                             const flipmark_model *model);
/* Takes one dense row, and keeps only its likeliest tokens. */
FLIPMARK_CHECKED flipmark_reading_add(flipmark_reading *reading, const flipmark_logits *logits);

/* What a result means and what it does not, in a few plain sentences. It follows no pointer. */
#define FLIPMARK_EXPLANATION_SIZE 512
FLIPMARK_API void flipmark_result_explain(const flipmark_result *result,
                                          char text[FLIPMARK_EXPLANATION_SIZE]);

#ifdef __cplusplus
}
#endif
#endif
