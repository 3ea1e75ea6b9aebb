/* Cutting text into words, which merges never cross. */
#pragma once

#include "host.h"
#include "vocabulary.h"

#define PATTERN_SPACES "\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"
#define PATTERN_CONTRACTION "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#define PATTERN_LEAD "[^\\r\\n\\p{L}\\p{N}]?"
#define PATTERN_UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define PATTERN_LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"
#define PATTERN_PLAIN(letters, numbers, not_symbols)                                               \
  PATTERN_CONTRACTION "|" PATTERN_LEAD letters "+|" numbers "| ?[^\\s" not_symbols                 \
                      "\\p{N}]+[\\r\\n]*|" PATTERN_SPACES
#define PATTERN_CASED(suffix, numbers)                                                             \
  PATTERN_LEAD PATTERN_UPPER "*" PATTERN_LOWER "+" suffix "|" PATTERN_LEAD PATTERN_UPPER           \
                             "+" PATTERN_LOWER "*" suffix "|" numbers                              \
                             "| ?[^\\s\\p{L}\\p{N}]+[\\r\\n/]*|" PATTERN_SPACES

#define PATTERN_GPT2                                                                               \
  "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"
#define PATTERN_LLAMA3 PATTERN_PLAIN("\\p{L}", "\\p{N}{1,3}", "\\p{L}")
#define PATTERN_QWEN2 PATTERN_PLAIN("\\p{L}", "\\p{N}", "\\p{L}")
#define PATTERN_QWEN35 PATTERN_PLAIN("[\\p{L}\\p{M}]", "\\p{N}", "\\p{L}\\p{M}")
#define PATTERN_TEKKEN PATTERN_CASED("", "\\p{N}")
#define PATTERN_O200K PATTERN_CASED(PATTERN_CONTRACTION "?", "\\p{N}{1,3}")
#define PATTERN_KIMI_UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}&&[^\\p{Han}]]"
#define PATTERN_KIMI_LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}&&[^\\p{Han}]]"
#define PATTERN_KIMI                                                                               \
  "[\\p{Han}]+|" PATTERN_LEAD PATTERN_KIMI_UPPER "*" PATTERN_KIMI_LOWER "+" PATTERN_CONTRACTION    \
  "?|" PATTERN_LEAD PATTERN_KIMI_UPPER "+" PATTERN_KIMI_LOWER "*" PATTERN_CONTRACTION              \
  "?|\\p{N}{1,3}| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|" PATTERN_SPACES

#define PATTERN_TRIPLES "\\p{N}{1,3}"
#define PATTERN_THOUSANDS "\\d{1,3}(?=(?:\\d{3})*\\b)"
#define PATTERN_EAST u8"[\u4E00-\u9FA5\u3040-\u309F\u30A0-\u30FF]+"
#define PATTERN_DEEPSEEK                                                                           \
  "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\\r\\n\\p{L}\\p{P}\\p{S}]?"             \
  "[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\\r\\n]*|" PATTERN_SPACES
#define BLOOM_STOPS u8".,!?\u2026\u3002\uFF0C\u3001\u0964\u06D4\u060C"
#define PATTERN_BLOOM " ?[^(\\s|" BLOOM_STOPS ")]+"

typedef enum {
  SPLIT_PATTERN,     /* Any other pattern, by the host. */
  SPLIT_DIGITS,      /* Each digit alone. */
  SPLIT_DIGIT_RUNS,  /* Digits apart from the rest. */
  SPLIT_SPACES,      /* Before each space. */
  SPLIT_SAFE_SPACES, /* The same where no merge could cross, which changes no id. */
  SPLIT_TRIPLES,     /* From here on, patterns that are matched by hand. */
  SPLIT_THOUSANDS,
  SPLIT_EAST,
  SPLIT_DEEPSEEK,
  SPLIT_GPT2, /* From here on, their matches leave no gaps. */
  SPLIT_DIGITS_GPT2,
  SPLIT_LLAMA3,
  SPLIT_QWEN2,
  SPLIT_QWEN35,
  SPLIT_TEKKEN,
  SPLIT_O200K,
  SPLIT_KIMI,
} split_kind;

enum { SPLIT_STEP_LIMIT = 8, WORD_BATCH = 2048 };

/* Each step cuts the pieces of the one before. */
typedef struct {
  struct split_step {
    split_kind kind;
    regex *pattern;
  } steps[SPLIT_STEP_LIMIT];
  size_t count;
} splitter;

/* One thread's, for one step. */
typedef struct {
  const vocabulary *tokens;
  regex_memory *memory;
} split_context;

bool splitter_add(splitter *self, split_kind kind, char *error);
/* The pattern is in Oniguruma's syntax, and both matches and gaps become pieces. One that
 * `is_ours` comes from families.c, and not from a file. */
bool splitter_add_pattern(splitter *self, const char *pattern, bool is_ours, char *error);
void splitter_free(splitter *self);

/* A piece starts at cuts[0], before the end of the text. Writes the ends of up to WORD_BATCH pieces
 * after it, and returns how many: 0 if a pattern needed too much work. */
size_t split_some(const struct split_step *step, split_context *context, slice text,
                  uint32_t *cuts);
