/* The scores of vLLM's and SGLang's Gumbel marks, with a position in each lane. */
#pragma once

#include "simd/body_scores.h"

typedef uint64_t longs __attribute__((vector_size(4 * LANES)));

/* The whole product of each lane's low half. Compilers do not find x86's instruction for it. */
INLINE longs multiply_low(longs a, uint32_t by) {
#if LANES == 16
  return (longs)_mm512_mul_epu32((__m512i)a, _mm512_set1_epi64(by));
#elif LANES == 8
  return (longs)_mm256_mul_epu32((__m256i)a, _mm256_set1_epi64x(by));
#else
  return (a & UINT32_MAX) * by;
#endif
}

/* ---- vLLM ---- */

/* Philox4x32-10 (Salmon and others, 2011). Even and odd lanes go apart, each in the low half of a
 * long, and what gathers in the high halves is never read. Each round waits for the last, so two
 * vectors go side by side. */
enum { PHILOX_WAYS = 4, PHILOX_RUN = PHILOX_WAYS / 2 * LANES };

INLINE longs half_of(words vector, int way) { return (longs)vector >> way % 2 * 32; }

INLINE void philox(longs state[PHILOX_WAYS][4], const longs first_keys[PHILOX_WAYS],
                   uint32_t second_key) {
  UNROLL for (uint32_t round = 0; round < 10; round++) {
    UNROLL for (int way = 0; way < PHILOX_WAYS; way++) {
      longs *at = state[way];
      longs left = multiply_low(at[0], 0xD2511F53), right = multiply_low(at[2], 0xCD9E8D57);
      longs to_first = at[1] ^ (longs)((words)first_keys[way] + round * 0x9E3779B9);
      longs to_third = at[3] ^ (longs)((words){0} + (second_key + round * 0xBB67AE85));
      IN_REGISTER(to_first);
      IN_REGISTER(to_third);
      at[0] = right >> 32 ^ to_first;
      at[1] = right;
      at[2] = left >> 32 ^ to_third;
      at[3] = left;
    }
  }
}

/* Before the text, every token is all ones. */
INLINE words load_padded(const flipmark_token *ids, words positions, uint32_t back) {
  if (positions[0] >= back) return load_tokens(ids, positions, back);
  words tokens;
  for (int lane = 0; lane < LANES; lane++)
    tokens[lane] = positions[lane] < back ? UINT32_MAX : (uint32_t)ids[positions[lane] - back];
  return tokens;
}

/* The top 24 bits of the word of each of PHILOX_RUN positions. */
INLINE void philox_noise(uint64_t key, uint32_t context, const flipmark_token *ids, const words at[2], int32_t *noise) {
  const longs none = {0};
  uint32_t low = (uint32_t)key, high = (uint32_t)(key >> 32);
  longs state[PHILOX_WAYS][4] = {0}, keys[PHILOX_WAYS];
  UNROLL for (int way = 0; way < PHILOX_WAYS; way++) {
    state[way][0] += 0x574D4358;
    state[way][1] += context;
  }
  for (uint32_t done = 0; done < context; done += 4) {
    UNROLL for (int way = 0; way < PHILOX_WAYS; way += 2) {
      keys[way] = keys[way + 1] = none + (low ^ done);
      UNROLL for (uint32_t i = 0; i < 4; i++) {
        words block = done + i < context ? load_padded(ids, at[way / 2], context - done - i) : (words)none + ~i;
        state[way][i] ^= half_of(block, 0);
        state[way + 1][i] ^= half_of(block, 1);
      }
    }
    philox(state, keys, high);
  }
  words tokens[2] = {load_tokens(ids, at[0], 0), load_tokens(ids, at[1], 0)};
  UNROLL for (int way = 0; way < PHILOX_WAYS; way++) {
    keys[way] = state[way][3] ^ low;
    UNROLL for (int i = 3; i > 0; i--) state[way][i] = state[way][i - 1];
    state[way][0] = half_of(tokens[way / 2] >> 2, way);
  }
  philox(state, keys, high ^ 0x574D544B);
  UNROLL for (size_t way = 0; way < PHILOX_WAYS; way += 2) {
    words out[4];
    UNROLL for (int i = 0; i < 4; i++) out[i] = (words)((state[way][i] & UINT32_MAX) | state[way + 1][i] << 32);
    ints odd = (tokens[way / 2] & 1) != 0, later = (tokens[way / 2] & 2) != 0;
    words word = pick(later, pick(odd, out[3], out[2]), pick(odd, out[1], out[0]));
    store_floats(noise + way / 2 * LANES, (floats)(word >> 8));
  }
}

/* Noise is made for a run of positions, and then turned into scores, so that neither waits. */
enum { NOISE_RUN = 256 };

static void score_philox(const fm_scoring *how, const flipmark_token *ids, const uint32_t *positions,
                         size_t count, double *scores) {
  const fm_imported *mark = how->imported;
  memset(scores, 0, count * sizeof *scores);
  for (size_t start = 0; start < count; start += NOISE_RUN) {
    size_t run = MIN(NOISE_RUN, count - start);
    for (size_t key = 0; key < mark->word_count; key++) {
      int32_t noise[NOISE_RUN];
      for (size_t i = 0; i < run; i += PHILOX_RUN) {
        size_t next = MIN(i + LANES, run - 1);
        words at[2] = {load_list(positions + start + i, run - i), load_list(positions + start + next, run - next)};
        philox_noise(mark->words[key], how->context, ids, at, noise + i);
      }
      double weight = key ? mark->mix : 1 - mark->mix;
      double rests[NOISE_RUN];
      for (size_t i = 0; i < run; i++) rests[i] = 1 - (double)(float)((noise[i] + 1) * (1 / (0x1p24 + 1)));
      for (size_t i = 0; i < run; i++) scores[start + i] -= weight * logarithm(rests[i]);
    }
  }
}

/* ---- SGLang: MurmurHash3_x86_32 (Appleby, 2011) ---- */

INLINE words murmur_add(words state, words word) {
  state ^= rotate(word * 0xCC9E2D51, 17) * 0x1B873593;
  return rotate(state, 19) * 5 + 0xE6546B64;
}

INLINE words murmur_end(words state, uint32_t word_count) {
  state ^= 4 * word_count;
  state = (state ^ state >> 16) * 0x85EBCA6B;
  state = (state ^ state >> 13) * 0xC2B2AE35;
  return state ^ state >> 16;
}

INLINE words murmur_add_key(words state, uint64_t key) {
  const words none = {0};
  return murmur_add(murmur_add(state, none + (uint32_t)key), none + (uint32_t)(key >> 32));
}

INLINE words murmur_context(uint32_t context, const flipmark_token *ids, words at) {
  words state = {0};
  for (uint32_t back = context; back; back--) state = murmur_add(state, load_tokens(ids, at, back));
  return murmur_end(state, context);
}

static void score_murmur(const fm_scoring *how, const flipmark_token *ids, const uint32_t *positions,
                         size_t count, double *scores) {
  const fm_imported *mark = how->imported;
  uint64_t second_key = mark->words[mark->word_count - 1];
  words first = murmur_add_key((words){0}, mark->words[0]), both = murmur_add_key(first, second_key);
  words second = murmur_add_key((words){0}, second_key);
  uint64_t limit = (uint64_t)(mark->mix * 0x1p32);
  if (limit > UINT32_MAX) second = first;
  for (size_t start = 0; start < count; start += NOISE_RUN) {
    size_t run = MIN(NOISE_RUN, count - start);
    int32_t noise[NOISE_RUN]; /* Less 2^31. */
    for (size_t i = 0; i < run; i += LANES) {
      words at = load_list(positions + start + i, run - i), state = second;
      words context = murmur_context(how->context, ids, at);
      if (limit) state = pick(murmur_end(murmur_add(both, context), 5) < (uint32_t)limit, first, second);
      state = murmur_add(murmur_add(state, context), load_tokens(ids, at, 0));
      store_floats(noise + i, (floats)(murmur_end(state, 4) ^ 0x80000000));
    }
    for (size_t i = 0; i < run; i++) scores[start + i] = -logarithm(0.5 - (noise[i] + 0.5) * 0x1p-32);
  }
}

/* A context reaches the noise only through its hash, which has no key. */
static void name_murmur_noise(const fm_scoring *how, const flipmark_token *ids,
                              const uint32_t *positions, size_t count, flipmark_token *names) {
  for (size_t first = 0; first < count; first += LANES) {
    words at = load_list(positions + first, count - first);
    words found = (murmur_context(how->context, ids, at) + load_tokens(ids, at, 0) * 0x9E3779B9) >> 1;
    if (count - first >= LANES) {
      store_floats(names + first, (floats)found);
    } else {
      memcpy(names + first, &found, (count - first) * sizeof *names);
    }
  }
}
