/* A toy language: each of the toy model's ids is a space and a word of three letters. */
#pragma once

#include "toy_model.h"

enum { TOY_WORD = 4, MOST_TOY_TOKENS = 1 << 14 };

static inline size_t spell_toy_ids(const flipmark_token *ids, size_t count, char *text) {
  for (size_t i = 0; i < count; i++) {
    const char word[TOY_WORD] = {' ', (char)('a' + ids[i] / 100), (char)('a' + ids[i] / 10 % 10),
                                 (char)('a' + ids[i] % 10)};
    memcpy(text + i * TOY_WORD, word, TOY_WORD);
  }
  return count * TOY_WORD;
}

static inline bool is_toy_letter(char letter) { return letter >= 'a' && letter <= 'j'; }

/* Any other byte is a token of its own, past the toy model's. */
static inline const char *encode_toy_text(void *self, const char *text, size_t length,
                                          bool with_ends, flipmark_tokens *out) {
  static flipmark_token ids[MOST_TOY_TOKENS];
  static uint32_t ends[MOST_TOY_TOKENS];
  (void)self;
  *out = (flipmark_tokens){ids, with_ends ? ends : NULL, 0};
  for (size_t at = 0; at < length && out->count < MOST_TOY_TOKENS;) {
    const char *next = text + at;
    bool is_word = at + TOY_WORD <= length && *next == ' ' && is_toy_letter(next[1]) &&
                   is_toy_letter(next[2]) && is_toy_letter(next[3]);
    ids[out->count] = is_word ? (next[1] - 'a') * 100 + (next[2] - 'a') * 10 + next[3] - 'a'
                              : TOY_VOCABULARY + (unsigned char)*next;
    at += is_word ? TOY_WORD : 1;
    ends[out->count++] = (uint32_t)at;
  }
  return NULL;
}

static const flipmark_tokenizer toy_tokenizer = {.size = sizeof toy_tokenizer,
                                                 .encode = encode_toy_text};
