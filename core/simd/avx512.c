#include "simd/prelude.h"

#ifdef __x86_64__
#include <immintrin.h>

static bool runs_here(void) {
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512vl");
}

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512bw,avx512dq,avx512vl,fma,bmi"))),        \
                             apply_to = function)
#else
#pragma GCC target("avx512bw,avx512dq,avx512vl,fma,bmi")
#endif

#define LANES 16
#define REGISTERS "v"
#include "simd/vectors.h"

INLINE floats greater(floats a, floats b) { return _mm512_max_ps(a, b); }
INLINE float greatest(floats v) { return _mm512_reduce_max_ps(v); }
INLINE float total(floats v) { return _mm512_reduce_add_ps(v); }
INLINE words rotate(words v, int turn) { return v >> turn | v << (32 - turn); }
INLINE unsigned at_least(floats a, floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ); }

#define HAS_AT_LEAST_OF_32
INLINE uint32_t at_least_of_32(const float *values, floats least) {
  return _mm512_kunpackw(_mm512_cmp_ps_mask(least, load_floats(values + LANES), _CMP_LE_OQ),
                         _mm512_cmp_ps_mask(least, load_floats(values), _CMP_LE_OQ));
}

INLINE shorts greater_shorts(shorts a, shorts b) {
  return (shorts)_mm512_max_epi16((__m512i)a, (__m512i)b);
}
INLINE ushorts greater_ushorts(ushorts a, ushorts b) {
  return (ushorts)_mm512_max_epu16((__m512i)a, (__m512i)b);
}
INLINE ushorts lesser_ushorts(ushorts a, ushorts b) {
  return (ushorts)_mm512_min_epu16((__m512i)a, (__m512i)b);
}

INLINE floats load_halves(const char *from, flipmark_type type) {
  __m256i halves = _mm256_loadu_si256((const __m256i_u *)from);
  if (type == FLIPMARK_F16) return _mm512_cvtph_ps(halves);
  return (floats)((words)_mm512_cvtepu16_epi32(halves) << 16);
}

#define HAS_TEXT_OPERATIONS
INLINE words load_bytes(const uint8_t *from) {
  return (words)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i_u *)from));
}

INLINE unsigned top_bits(words v) { return _mm512_movepi32_mask((__m512i)v); }
INLINE uint64_t top_bits_of_octets(octets v) { return _mm512_movepi8_mask((__m512i)v); }

INLINE size_t store_chosen(uint32_t *to, words v, unsigned chosen) {
  _mm512_storeu_si512(to, _mm512_mask_compress_epi32((__m512i)v, (__mmask16)chosen, (__m512i)v));
  return (size_t)__builtin_popcount(chosen);
}

#define BACKEND avx512
#include "simd/body.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
