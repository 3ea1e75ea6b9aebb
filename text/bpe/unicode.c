#include "unicode.h"

#include <pthread.h>

uint8_t unicode_classes[CODE_LIMIT];

static void fill_classes(void) {
  static const uint32_t runs[] = {
#include "classes.inc"
  };
  for (size_t i = 0; i + 1 < LENGTH_OF(runs); i++) {
    uint32_t first = runs[i] >> 8, next = runs[i + 1] >> 8;
    uint8_t classes = runs[i] & 0xFF;
    if (classes) memset(unicode_classes + first, classes, next - first);
  }
}

void unicode_prepare(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_classes);
}
