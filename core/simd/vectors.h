/* Vector types for a back end that has defined LANES. Operators work on them lane by lane. */
#pragma once

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef uint8_t octets __attribute__((vector_size(4 * LANES))); /* Four times as many lanes. */
typedef int16_t shorts __attribute__((vector_size(4 * LANES))); /* Twice as many lanes. */
typedef uint16_t ushorts __attribute__((vector_size(4 * LANES)));
typedef double doubles __attribute__((vector_size(4 * LANES))); /* Half as many lanes. */
typedef uint64_t long_words __attribute__((vector_size(4 * LANES)));

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")

/* Keeps the compiler from loading a vector twice, or from reordering a sum around it. */
#ifdef REGISTERS
#define IN_REGISTER(vector) __asm__("" : "+" REGISTERS(vector))
#else
#define IN_REGISTER(vector) (void)(vector)
#endif

INLINE floats load_floats(const void *from) {
  floats vector;
  memcpy(&vector, from, sizeof vector);
  return vector;
}

INLINE words load_words(const void *from) { return (words)load_floats(from); }
INLINE void store_floats(void *to, floats vector) { memcpy(to, &vector, sizeof vector); }
INLINE floats spread(float value) { return value - (floats){0}; }

/* `mask` is all ones or all zeros in each lane, as comparisons give. */
INLINE words pick(ints mask, words yes, words no) {
#ifdef BLEND
  return (words)BLEND((floats)no, (floats)yes, (floats)mask);
#else
  return (yes & (words)mask) | (no & ~(words)mask);
#endif
}

/* Lanes of `low` and then `high`, by their numbers. */
INLINE words lanes_numbered(words low, words high, words numbers) {
#ifdef __clang__
  const words both[2] = {low, high};
  for (int lane = 0; lane < LANES; lane++)
    numbers[lane] = both[numbers[lane] / LANES][numbers[lane] % LANES];
  return numbers;
#else
  return __builtin_shuffle(low, high, numbers);
#endif
}

INLINE floats only_where(ints mask, floats vector) { return (floats)((ints)vector & mask); }

INLINE floats or_nothing(ints kept, floats values) {
  return (floats)pick(kept, (words)values, (words)spread(-INFINITY));
}
