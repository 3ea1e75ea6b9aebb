#include "simd/prelude.h"

#define LANES 4
#include "simd/vectors.h"

static bool runs_here(void) { return true; }

INLINE floats greater(floats a, floats b) { return (floats)pick(a > b, (words)a, (words)b); }
INLINE float greatest(floats v) { return MAX(MAX(v[0], v[1]), MAX(v[2], v[3])); }
INLINE float total(floats v) { return (v[0] + v[1]) + (v[2] + v[3]); }
INLINE words rotate(words v, int turn) { return v >> turn | v << (32 - turn); }

INLINE unsigned at_least(floats a, floats b) {
  ints bits = (a >= b) & (ints){1, 2, 4, 8};
  return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]);
}

INLINE shorts greater_shorts(shorts a, shorts b) {
  return (shorts)pick((ints)(a > b), (words)a, (words)b);
}
INLINE ushorts greater_ushorts(ushorts a, ushorts b) {
  return (ushorts)pick((ints)(a > b), (words)a, (words)b);
}
INLINE ushorts lesser_ushorts(ushorts a, ushorts b) {
  return (ushorts)pick((ints)(a < b), (words)a, (words)b);
}

INLINE floats load_halves(const char *from, flipmark_type type) {
  return (floats){fm_read_logit(from, type), fm_read_logit(from + 2, type),
                  fm_read_logit(from + 4, type), fm_read_logit(from + 6, type)};
}

#define BACKEND portable
#include "simd/body.h"
