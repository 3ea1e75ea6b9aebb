#include "unicode.h"

#include <pthread.h>

uint8_t unicode_classes[CODE_LIMIT], unicode_kinds[CODE_LIMIT];

static void fill(uint8_t *table, const uint32_t *runs, size_t count) {
  for (size_t i = 0; i + 1 < count; i++) {
    uint32_t first = runs[i] >> 8, next = runs[i + 1] >> 8;
    uint8_t bits = runs[i] & 0xFF;
    if (bits) memset(table + first, bits, next - first);
  }
}

static void fill_classes(void) {
  static const uint32_t runs[] = {
#include "classes.inc"
  };
  fill(unicode_classes, runs, LENGTH_OF(runs));
}

static void fill_kinds(void) {
  static const uint32_t runs[] = {
#include "kinds.inc"
  };
  fill(unicode_kinds, runs, LENGTH_OF(runs));
}

void unicode_prepare(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_classes);
}

void unicode_prepare_kinds(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_kinds);
}
