/* The words of a text and their ids, which a word key marks. See docs/format.md. */
#pragma once

#include "simd/backend.h"

enum { FM_HEAD_LETTERS = 6, FM_STEM_BYTES = 3 };
/* The letters of a stem in a script with no spaces, and those of the Arabic article. */
enum { FM_SHORT_RUN = 3, FM_ALEF = 0x627, FM_LAM = 0x644 };
/* The bits of a word's id that come from its stem, and stand as the token of a pair. */
#define FM_STEM_BITS 0xFFFFFFU

#define FM_DIGEST_START 0x811C9DC5U
#define FM_DIGEST_STEP 0x01000193U
#define FM_DIGEST_STIR 0x9E3779B1U

/* ---- A few bytes at a time ---- */

/* All zeros at the start of a text. A copy goes on from the same place. */
typedef struct {
  uint32_t id;                   /* Of the last word. */
  uint32_t digest;               /* Of its head, not yet stirred. */
  uint32_t run[FM_HEAD_LETTERS]; /* Its head, if its script has no spaces. */
  uint32_t partial;              /* The bits so far of an unfinished character. */
  uint16_t pending;              /* 0, or the place in fm_fold_sequences of a character's rest. */
  uint8_t partial_length, partial_missing;
  uint8_t run_length;
  uint8_t letters; /* In the head of a word that the next letter would join, or else 0. */
  uint8_t stem_bytes;
} fm_word_reader;

typedef enum {
  FM_BYTES_USED_UP,
  FM_WORD_BEGAN,
  FM_WORD_CHANGED, /* The last word has another id, though its FM_STEM_BITS may be the same. */
} fm_word_event;

/* Reads from `*next` up to `end`, and stops after a letter that began a word or changed one's id,
 * which is then reader->id. Call it until the bytes are used up: one character can hold several
 * words. The bytes may end inside a character, and those that are not UTF-8 end a word. */
fm_word_event fm_word_read(fm_word_reader *reader, const char **next, const char *end);

/* ---- A whole text ---- */

/* In bytes. It takes in the marks and invisible characters after the word's last letter. Words that
 * share a character, as in U+FDFA, each take in all of it. */
typedef struct {
  uint32_t start, end;
} fm_word_place;

/* Start with zeros. Its memory is reused from text to text. */
typedef struct {
  size_t count;
  fm_buffer ids;    /* uint32_t */
  fm_buffer places; /* fm_word_place */
} fm_words;

/* The text is UTF-8, of under 4 GiB. Places cost more than ids, so ask only when spans need them.
 */
flipmark_status fm_words_split(fm_words *words, const fm_backend *backend, const char *text,
                               size_t length);
flipmark_status fm_words_place(fm_words *words, const char *text, size_t length);
void fm_words_free(fm_words *words);
