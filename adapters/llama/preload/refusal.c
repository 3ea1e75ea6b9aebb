/* This is C++'s `throw`, as the Itanium ABI spells it. Linking a C++ library instead would load it
 * into every child of a launcher, ahead of the one that a server was built with. */
#define _GNU_SOURCE
#include "refusal.h"
#include "process.h"

#include <dlfcn.h>

enum { ROOM_FOR_RUNTIME_ERROR = 64 };

void throw_refusal(const char *message) {
  void *(*allocate)(size_t) = dlsym(RTLD_DEFAULT, "__cxa_allocate_exception");
  void (*construct)(void *, const char *) = dlsym(RTLD_DEFAULT, "_ZNSt13runtime_errorC1EPKc");
  void *destructor = dlsym(RTLD_DEFAULT, "_ZNSt13runtime_errorD1Ev");
  void *type = dlsym(RTLD_DEFAULT, "_ZTISt13runtime_error");
  void (*throw)(void *, void *, void *) = dlsym(RTLD_DEFAULT, "__cxa_throw");
  if (allocate && construct && destructor && type && throw) {
    void *exception = allocate(ROOM_FOR_RUNTIME_ERROR);
    construct(exception, message);
    throw(exception, type, destructor);
  }
  process_refuse_on(message);
}
