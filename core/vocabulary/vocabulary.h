/* What each of a model's tokens spells, and what follows from that. */
#pragma once

#include "vocabulary/markers.h"

enum {
  FM_CONTROL = 1, /* A reader never gets it. */
  FM_HAS_DIGIT = 2,
  FM_BEGINS_WORD = 4, /* After any word of a spaced script, it begins one with `stem`. */
  FM_NO_LETTERS = 8,
};

typedef struct {
  uint32_t start; /* Of its bytes, which end where the next token's start. */
  uint32_t stem : 24, traits : 8;
} fm_token_entry;

enum { FM_MOST_MARKER = 63, FM_MOST_REASONINGS = 16 };

struct flipmark_vocabulary {
  size_t count;
  char *bytes;
  fm_token_entry *entries; /* One more than `count`. */
  size_t reasoning_count;
  fm_markers reasonings[FM_MOST_REASONINGS]; /* The ones that this model uses. */
  char own_open[FM_MOST_MARKER + 1], own_close[FM_MOST_MARKER + 1];
};

typedef struct {
  const char *bytes;
  size_t length;
} fm_spelling;

/* Logits may be padded past the vocabulary, with ids that spell nothing. */
static inline fm_token_entry fm_entry_of(const flipmark_vocabulary *vocabulary,
                                         flipmark_token token) {
  return (size_t)token < vocabulary->count ? vocabulary->entries[token]
                                           : (fm_token_entry){.traits = FM_CONTROL | FM_NO_LETTERS};
}

/* Without a vocabulary, nothing is known to be a control. */
static inline bool fm_is_control(const flipmark_vocabulary *vocabulary, flipmark_token token) {
  return vocabulary && fm_entry_of(vocabulary, token).traits & FM_CONTROL;
}

/* Without a vocabulary, a token is spelled as the bytes of its id. */
static inline fm_spelling fm_spell(const flipmark_vocabulary *vocabulary,
                                   const flipmark_token *token) {
  if (!vocabulary) return (fm_spelling){(const char *)token, sizeof *token};
  if ((size_t)*token >= vocabulary->count) return (fm_spelling){"", 0};
  const fm_token_entry *entry = vocabulary->entries + *token;
  return (fm_spelling){vocabulary->bytes + entry->start, entry[1].start - entry->start};
}
