#include "patterns.h"

#include "pieces.h"

/* Calls `split` with the kind's style as a constant. */
#define RETURN_SPLIT(split, kind, ...)                                                             \
  switch (kind) {                                                                                  \
  case SPLIT_GPT2: return split((style){.gpt2 = true}, __VA_ARGS__);                               \
  case SPLIT_DIGITS_GPT2: return split((style){.gpt2 = true, .digits_first = true}, __VA_ARGS__);  \
  case SPLIT_LLAMA3: return split((style){.digits = 3}, __VA_ARGS__);                              \
  case SPLIT_QWEN2: return split((style){.digits = 1}, __VA_ARGS__);                               \
  case SPLIT_QWEN35: return split((style){.marks = true, .digits = 1}, __VA_ARGS__);               \
  case SPLIT_TEKKEN: return split((style){.cased = true, .digits = 1}, __VA_ARGS__);               \
  case SPLIT_KIMI:                                                                                 \
    return split((style){.cased = true, .suffixes = true, .han = true, .digits = 3}, __VA_ARGS__); \
  default: return split((style){.cased = true, .suffixes = true, .digits = 3}, __VA_ARGS__);       \
  }

ALWAYS_INLINE size_t split_by_pieces(style rules, slice text, uint32_t *cuts) {
  size_t count = 0;
  for (size_t at = cuts[0]; at < text.length && count < WORD_BATCH;)
    cuts[++count] = (uint32_t)(at = piece_end(rules, text, at));
  return count;
}

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,bmi,bmi2,lzcnt"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,bmi,bmi2,lzcnt")
#endif
#include "window.h"

ALWAYS_INLINE size_t split_by_windows(style rules, slice text, uint32_t *cuts) {
  size_t count = 0;
  for (size_t at = cuts[0]; at < text.length && count + WINDOW <= WORD_BATCH;) {
    uint64_t starts = window_starts(rules, text, at);
    if (!starts) {
      cuts[++count] = (uint32_t)(at = piece_end(rules, text, at));
      continue;
    }
    write_places(starts, at, cuts + count + 1);
    count += (size_t)__builtin_popcountll(starts);
    at += 63 - __builtin_clzll(starts);
  }
  return count;
}

static size_t split_with_avx2(split_kind kind, slice text,
                              uint32_t *cuts){RETURN_SPLIT(split_by_windows, kind, text, cuts)}

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#endif

size_t pattern_split(split_kind kind, slice text, uint32_t *cuts) {
  if (kind == SPLIT_KIMI) unicode_prepare_kinds();
#ifdef __x86_64__
  /* Every CPU with these two can count leading zeros, which some compilers cannot ask about. */
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    return split_with_avx2(kind, text, cuts);
#endif
  RETURN_SPLIT(split_by_pieces, kind, text, cuts)
}
