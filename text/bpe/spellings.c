#include "spellings.h"

enum { LONGEST_KNOWN = 1024 };

/* In each pattern that we know, these mean the same. */
static const struct {
  const char *variant, *usual;
} synonyms[] = {
    {"\r", "\\r"},
    {"\n", "\\n"},
    {"'(?i:[sdmt]|ll|ve|re)|", PATTERN_CONTRACTION "|"},
    {"]?+\\p{L}+|", "]?\\p{L}+|"},
    {"]++[\\r\\n]*|", "]+[\\r\\n]*|"},
    {"|\\s*[\\r\\n]|", "|\\s*[\\r\\n]+|"},
    {"|\\p{N}{1}|", "|\\p{N}|"},
};

/* False if it grows longer than any that we know. */
static bool respell(char pattern[LONGEST_KNOWN], const char *variant, const char *usual) {
  size_t before = strlen(variant), after = strlen(usual);
  for (char *at = pattern; (at = strstr(at, variant)); at += after) {
    if (strlen(pattern) - before + after >= LONGEST_KNOWN) return false;
    memmove(at + after, at + before, strlen(at + before) + 1);
    for (size_t i = 0; i < after; i++) at[i] = usual[i];
  }
  return true;
}

split_kind pattern_kind(const char *pattern) {
  static const struct {
    const char *pattern;
    split_kind kind;
  } known[] = {
      {PATTERN_GPT2, SPLIT_GPT2},           {PATTERN_LLAMA3, SPLIT_LLAMA3},
      {PATTERN_QWEN2, SPLIT_QWEN2},         {PATTERN_QWEN35, SPLIT_QWEN35},
      {PATTERN_TEKKEN, SPLIT_TEKKEN},       {PATTERN_O200K, SPLIT_O200K},
      {PATTERN_KIMI, SPLIT_KIMI},           {PATTERN_TRIPLES, SPLIT_TRIPLES},
      {PATTERN_THOUSANDS, SPLIT_THOUSANDS}, {PATTERN_EAST, SPLIT_EAST},
      {PATTERN_DEEPSEEK, SPLIT_DEEPSEEK},
  };
  char usual[LONGEST_KNOWN];
  if (strlen(pattern) >= sizeof usual) return SPLIT_PATTERN;
  memcpy(usual, pattern, strlen(pattern) + 1);
  for (size_t i = 0; i < LENGTH_OF(synonyms); i++)
    if (!respell(usual, synonyms[i].variant, synonyms[i].usual)) return SPLIT_PATTERN;
  for (size_t i = 0; i < LENGTH_OF(known); i++)
    if (!strcmp(usual, known[i].pattern)) return known[i].kind;
  return SPLIT_PATTERN;
}

const char *pattern_for_host(const char *pattern) {
  return strcmp(pattern, " ?[^(\\s|[" BLOOM_STOPS "])]+") != 0 ? pattern : PATTERN_BLOOM;
}
