#include "simd/prelude.h"

#ifdef __aarch64__
#include <arm_neon.h>

#define LANES 4
#define REGISTERS "w"
#include "simd/vectors.h"

static bool runs_here(void) { return true; }

INLINE floats greater(floats a, floats b) { return vmaxnmq_f32(a, b); }
INLINE float greatest(floats v) { return vmaxvq_f32(v); }
INLINE float total(floats v) { return vaddvq_f32(v); }

INLINE words rotate(words v, int turn) {
  return turn == 16 ? (words)vrev32q_u16((uint16x8_t)v) : v >> turn | v << (32 - turn);
}

INLINE unsigned at_least(floats a, floats b) {
  return vaddvq_u32(vcgeq_f32(a, b) & (words){1, 2, 4, 8});
}

INLINE shorts greater_shorts(shorts a, shorts b) { return vmaxq_s16(a, b); }
INLINE ushorts greater_ushorts(ushorts a, ushorts b) { return vmaxq_u16(a, b); }
INLINE ushorts lesser_ushorts(ushorts a, ushorts b) { return vminq_u16(a, b); }

INLINE floats load_halves(const char *from, flipmark_type type) {
  uint8x8_t bytes = vld1_u8((const uint8_t *)from);
  if (type == FLIPMARK_F16) return vcvt_f32_f16((float16x4_t)bytes);
  return (floats)vshll_n_u16((uint16x4_t)bytes, 16);
}

#define BACKEND neon
#include "simd/body.h"
#endif
