#include "simd/backend.h"

#include <stdlib.h>
#include <strings.h>

extern const fm_backend fm_avx512, fm_avx2, fm_neon, fm_portable;

static const fm_backend *backend_at(size_t index) {
  static const fm_backend *const all[] = {
#if defined(__x86_64__)
      &fm_avx512, &fm_avx2,
#elif defined(__aarch64__)
      &fm_neon,
#endif
      &fm_portable};
  for (size_t i = 0; i < COUNT_OF(all); i++) // NOLINT(bugprone-sizeof-expression): of pointers
    if (all[i]->runs_here() && index-- == 0) return all[i];
  return NULL;
}

const char *flipmark_backend_name(size_t index) {
  const fm_backend *backend = backend_at(index);
  return backend ? backend->name : NULL;
}

flipmark_status fm_backend_choose(const fm_backend **backend) {
  const char *wanted = getenv("FLIPMARK_BACKEND");
  for (size_t i = 0; (*backend = backend_at(i)); i++)
    if (!wanted || !*wanted || strcasecmp(wanted, (*backend)->name) == 0) return FLIPMARK_OK;
  return FAIL(ARGUMENT,
              "FLIPMARK_BACKEND is '%.32s', which this CPU does not run; unset it, or choose one "
              "that 'flipmark --version' lists, such as %s",
              wanted, flipmark_backend_name(0));
}
