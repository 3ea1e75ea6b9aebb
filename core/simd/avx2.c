#include "simd/prelude.h"

#ifdef __x86_64__
#include <immintrin.h>

/* Every CPU with AVX2 and FMA has F16C, which some compilers cannot ask about. */
static bool runs_here(void) {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi");
}

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c,bmi"))), apply_to = function)
#else
#pragma GCC target("avx2,fma,f16c,bmi")
#endif

#define LANES 8
#define REGISTERS "x"
#define BLEND _mm256_blendv_ps
#include "simd/vectors.h"

INLINE floats greater(floats a, floats b) { return _mm256_max_ps(a, b); }

INLINE float greatest(floats v) {
  __m128 half = _mm_max_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
  half = _mm_max_ps(half, _mm_movehl_ps(half, half));
  return _mm_max_ss(half, _mm_movehdup_ps(half))[0];
}

INLINE float total(floats v) {
  __m128 half = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
  half += _mm_movehl_ps(half, half);
  return half[0] + half[1];
}

INLINE words rotate(words v, int turn) {
  if (turn % 8) return v >> turn | v << (32 - turn);
  words starts = (words){0, 1, 2, 3, 0, 1, 2, 3} * 0x04040404;
  words order = starts + (turn == 8 ? 0x00030201U : 0x01000302U);
  return (words)_mm256_shuffle_epi8((__m256i)v, (__m256i)order);
}

INLINE unsigned at_least(floats a, floats b) {
  return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GE_OQ));
}

/* Packing the comparisons first saves three in four of the moves to a general register. */
#define HAS_AT_LEAST_OF_32
INLINE uint32_t at_least_of_32(const float *values, floats least) {
  ints reach[4];
  UNROLL for (int i = 0; i < 4; i++) reach[i] = load_floats(values + i * LANES) >= least;
  __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32((__m256i)reach[0], (__m256i)reach[1]),
                                     _mm256_packs_epi32((__m256i)reach[2], (__m256i)reach[3]));
  return (uint32_t)_mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, (__m256i)(ints){0, 4, 1, 5, 2, 6, 3, 7}));
}

INLINE shorts greater_shorts(shorts a, shorts b) { return (shorts)_mm256_max_epi16((__m256i)a, (__m256i)b); }
INLINE ushorts greater_ushorts(ushorts a, ushorts b) { return (ushorts)_mm256_max_epu16((__m256i)a, (__m256i)b); }
INLINE ushorts lesser_ushorts(ushorts a, ushorts b) { return (ushorts)_mm256_min_epu16((__m256i)a, (__m256i)b); }

INLINE floats load_halves(const char *from, flipmark_type type) {
  __m128i halves = _mm_loadu_si128((const __m128i_u *)from);
  if (type == FLIPMARK_F16) return _mm256_cvtph_ps(halves);
  return (floats)((words)_mm256_cvtepu16_epi32(halves) << 16);
}

#define HAS_TEXT_OPERATIONS
INLINE words load_bytes(const uint8_t *from) {
  return (words)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i_u *)from));
}

INLINE unsigned top_bits(words v) { return (unsigned)_mm256_movemask_ps((floats)v); }
INLINE uint64_t top_bits_of_octets(octets v) { return (uint32_t)_mm256_movemask_epi8((__m256i)v); }

/* For each choice of lanes, their numbers in order, a byte each. */
#define PLACE(m, lane) ((((m) >> (lane)) & 1ULL) * (lane) << 8 * __builtin_popcount((m) % (1 << (lane))))
#define ORDER(m) (PLACE(m, 1) | PLACE(m, 2) | PLACE(m, 3) | PLACE(m, 4) | PLACE(m, 5) | PLACE(m, 6) | PLACE(m, 7))
#define ORDERS_4(m) ORDER(m), ORDER((m) + 1), ORDER((m) + 2), ORDER((m) + 3)
#define ORDERS_16(m) ORDERS_4(m), ORDERS_4((m) + 4), ORDERS_4((m) + 8), ORDERS_4((m) + 12)
#define ORDERS_64(m) ORDERS_16(m), ORDERS_16((m) + 16), ORDERS_16((m) + 32), ORDERS_16((m) + 48)
static const uint64_t lane_orders[256] = {ORDERS_64(0), ORDERS_64(64), ORDERS_64(128), ORDERS_64(192)};

INLINE size_t store_chosen(uint32_t *to, words v, unsigned chosen) {
  words order = load_bytes((const uint8_t *)&lane_orders[chosen]);
  store_floats(to, _mm256_permutevar8x32_ps((floats)v, (__m256i)order));
  return (size_t)__builtin_popcount(chosen);
}

#define BACKEND avx2
#include "simd/body.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
