/* No function that `wrap` stands in for takes a struct by value, because llama.cpp's parameter
 * structs change from release to release. Define _GNU_SOURCE first. */
#pragma once

#include "process.h"

#include <dlfcn.h>

#define HOOK __attribute__((visibility("default")))

static inline void *find_original(void *_Atomic *found, const char *name) {
  if (!*found) *found = dlsym(RTLD_NEXT, name);
  process_refuse_on(*found ? NULL
                           : "the program loads libllama.so late and keeps it to itself, as Python "
                             "does; use flipmark's adapter for that language");
  return *found;
}

/* libllama's own function, which is looked up once. */
#define ORIGINAL(function)                                                                         \
  (__extension__({                                                                                 \
    static void *_Atomic found;                                                                    \
    (__typeof__(&(function)))find_original(&found, #function);                                     \
  }))
