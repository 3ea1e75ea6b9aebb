/* Slices, growing arrays and error messages. */
#pragma once

#include "tokenizer.h"

#include <string.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
/* Compiles a function a second time for AVX2 and BMI2. A sanitized build runs the plain version. */
#if defined __x86_64__ && defined __GLIBC__ && __GNUC__ >= 12 && !defined __SANITIZE_ADDRESS__ &&  \
    !defined __SANITIZE_THREAD__
#define CLONED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define CLONED
#endif

#define UNUSED __attribute__((unused))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)

typedef struct {
  const uint8_t *bytes;
  size_t length;
} slice;

static inline slice slice_of(const char *text) {
  return (slice){(const uint8_t *)text, strlen(text)};
}

static inline slice slice_between(slice whole, size_t start, size_t end) {
  return (slice){whole.bytes + start, end - start};
}

static inline bool slice_starts_with(slice text, slice start) {
  return text.length >= start.length &&
         (!start.length || !memcmp(text.bytes, start.bytes, start.length));
}

static inline bool slice_equals(slice a, slice b) {
  return a.length == b.length && slice_starts_with(a, b);
}

static inline bool slice_is(slice text, const char *other) {
  return slice_equals(text, slice_of(other));
}

static inline size_t lesser(size_t a, size_t b) { return a < b ? a : b; }

/* The arguments of "%.*s", cut to a length that suits a message. */
#define SHOWN(text) (int)lesser((text).length, 60), (const char *)(text).bytes

static inline uint64_t mix(uint64_t a, uint64_t b) {
  __uint128_t product = (__uint128_t)(a ^ 0x9E3779B97F4A7C15U) * (b ^ 0xD1B54A32D192ED03U);
  return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

uint64_t slice_hash(slice text);

/* Zeroed memory for a table that is read at random, on huge pages where there are any. */
void *table_new(size_t size);
void table_free(void *table, size_t size);

#define ARRAY(type)                                                                                \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

/* `items` is the address of the array's pointer. */
bool array_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `extra` more items. These are false if memory ran out. */
#define RESERVE(array, extra)                                                                      \
  ((array).count + (extra) <= (array).capacity ||                                                  \
   array_grow(&(array).items, &(array).capacity, (array).count + (extra), sizeof *(array).items))
#define PUSH(array, ...)                                                                           \
  (RESERVE(array, 1) && ((array).items[(array).count] = (__VA_ARGS__), (array).count += 1, true))

typedef ARRAY(uint8_t) byte_array;
typedef ARRAY(uint32_t) number_array;

bool append(byte_array *array, slice text);

static inline slice slice_of_array(const byte_array *array) {
  return (slice){array->items, array->count};
}

__attribute__((format(printf, 2, 3), cold)) void set_message(char error[TOKENIZER_ERROR_SIZE],
                                                             const char *format, ...);
#define FAILED(error, ...) (set_message(error, __VA_ARGS__), false)
#define OUT_OF_MEMORY "out of memory"
#define DAMAGED(error, format, ...)                                                                \
  FAILED(error, "it is damaged or cut short (" format "); fetch it again", __VA_ARGS__)
#define NOT_SUPPORTED                                                                              \
  " is not supported; tokenize the text yourself, with flipmark's Python package "                 \
  "or as JSON Lines rows with an 'ids' array"
#define UNSUPPORTED(error, format, ...) FAILED(error, format NOT_SUPPORTED, __VA_ARGS__)
