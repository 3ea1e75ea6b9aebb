/* flipmark_text: from the path of a key, and a text or a file, to a verdict.
 *
 * It adds tokenizers, documents, rings and tags to flipmark.h, and keeps that header's rules: it
 * never prints or aborts, and flipmark_last_error gives the cause of a failure.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef FLIPMARK_TEXT_H
#define FLIPMARK_TEXT_H

#include <flipmark.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Rings: the keys to test against. Once a ring has a checker it is fixed, and threads may
 * share it. Tokenizers are opened, and if need be fetched, when the first text needs them ---- */

typedef struct flipmark_ring flipmark_ring;

FLIPMARK_CHECKED flipmark_ring_new(flipmark_ring **ring);
/* A key file, or a folder, in which a file is a key if it ends in .key or .key.pub, or has a
 * secret's line. */
FLIPMARK_CHECKED flipmark_ring_add_path(flipmark_ring *ring, const char *path);
/* Those two in one. */
FLIPMARK_CHECKED flipmark_ring_load(const char *path, flipmark_ring **ring);
/* The key must outlive the ring. */
FLIPMARK_CHECKED flipmark_ring_add_key(flipmark_ring *ring, const flipmark_key *key);
/* A hub name, a tokenizer.json, its folder or a GGUF file. It replaces the one that a key names,
 * for the keys that it suits, and must suit one. */
FLIPMARK_CHECKED flipmark_ring_add_tokenizer(flipmark_ring *ring, const char *name);
/* NULL past the last. Show your user any `warning` in a key's description. */
FLIPMARK_API const flipmark_key *flipmark_ring_key(const flipmark_ring *ring, size_t index);
FLIPMARK_API void flipmark_ring_free(flipmark_ring *ring);

/* ---- Signatures, which anyone can check and nobody can forge ---- */

/* The `signer` of a key's and a sampler's options. A checker verifies under any key that signs. */
FLIPMARK_API const flipmark_signer *flipmark_ed25519(void);

/* ---- Tags: a last line that proves a text unaltered ---- */

typedef enum {
  FLIPMARK_TAG_ABSENT,
  FLIPMARK_TAG_VALID,
  FLIPMARK_TAG_ALTERED,
  FLIPMARK_TAG_UNKNOWN_KEY
} flipmark_tag;

/* Makes the line, with no line end, that is to follow the text. Under a key that signs, it
 * holds a signature. */
#define FLIPMARK_TAG_SIZE 192
FLIPMARK_CHECKED flipmark_tag_make(const flipmark_key *key, const char *text, size_t length,
                                   char line[FLIPMARK_TAG_SIZE]);

/* ---- Findings: all that is known of one text ---- */

/* Exactly one of `result`, `error` and `skipped` is set, and the last two only for a file. */
typedef struct {
  const char *source; /* Where in a file the text lies. NULL for a text in memory. */
  const flipmark_result *result;
  const char *error;   /* Why it could not be tested, and the way out. */
  const char *skipped; /* Why it is none of the user's texts, as a key or a hidden file is not. */
  flipmark_tag tag;
  /* The words carry no mark, but the tag is valid. The result is then the tag's, and its scheme is
   * called "tag". */
  bool by_tag;
  flipmark_verdict words_verdict; /* Of the words alone, whatever the tag says. */
  const char *text;               /* What the spans count in. NULL for ids. */
  size_t length;
  const uint32_t *page_starts; /* The byte at which each page starts, if the format has pages. */
  size_t page_count;
} flipmark_finding;

/* One JSON object, as `flipmark detect --json` prints it, to free. NULL if memory ran out. */
FLIPMARK_API char *flipmark_finding_json(const flipmark_finding *finding);
/* What a finding with a result means, in plain sentences. */
#define FLIPMARK_FINDING_EXPLANATION_SIZE 1024
FLIPMARK_API void flipmark_finding_explain(const flipmark_finding *finding,
                                           char text[FLIPMARK_FINDING_EXPLANATION_SIZE]);

/* ---- Checkers: detectors and encoders, used by one thread at a time ---- */

typedef struct flipmark_checker flipmark_checker;

/* NULL options give the defaults. The ring must outlive the checker. */
FLIPMARK_CHECKED flipmark_checker_new(flipmark_ring *ring, const flipmark_detector_options *options,
                                      flipmark_checker **checker);
/* Before the first text, names a function that gets each detector that the checker makes, with its
 * keys in it. That is the place for flipmark_detector_set_model. */
typedef flipmark_status flipmark_detector_setup(void *self, flipmark_detector *detector);
FLIPMARK_API void flipmark_checker_set_up(flipmark_checker *checker, flipmark_detector_setup *setup,
                                          void *self);
/* Lends the detector for texts, or that for ids, and makes it if need be. So a server can find a
 * missing tokenizer when it starts, and estimate a text's cost. */
FLIPMARK_CHECKED flipmark_checker_detector(flipmark_checker *checker, bool for_text,
                                           flipmark_detector **detector);

/* Tests ids, or a text and its tag. A finding is the checker's, and lasts until its next call. */
FLIPMARK_CHECKED flipmark_check(flipmark_checker *checker, const flipmark_query *query,
                                const flipmark_finding **finding);
FLIPMARK_CHECKED flipmark_check_text(flipmark_checker *checker, const char *text, size_t length,
                                     const flipmark_finding **finding);

/* A zero or NULL field takes its default. */
typedef struct {
  size_t size;
  const char *format;   /* By default, the content tells. "text" tests the bytes as they are. */
  const char *field;    /* A column, or a JSON path such as a.b[].c. */
  const char *encoding; /* Of text that does not declare its own: UTF-8. */
  const void *bytes;    /* The file's contents, if you have them. The path then only names it. */
  size_t length;
} flipmark_file_options;

/* Returning false ends the work. */
typedef bool flipmark_report(void *self, const flipmark_finding *finding);
/* Reports each text of a document, corpus, archive or folder, in order. What cannot be read is
 * reported too, as a finding with an error. The call itself fails only for what would befall every
 * text, such as a missing tokenizer. */
FLIPMARK_CHECKED flipmark_check_file(flipmark_checker *checker, const char *path,
                                     const flipmark_file_options *options, flipmark_report *report,
                                     void *self);
FLIPMARK_API void flipmark_checker_free(flipmark_checker *checker);

#ifdef __cplusplus
}
#endif
#endif
