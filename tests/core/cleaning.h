/* What the tests of the clean-up share. */
#pragma once

#include "support.h"
#include "units/passes.h"
#include "units/unicode.h"

#include <stdio.h>

static inline const fm_backend *chosen_backend(void) {
  const fm_backend *backend;
  assert_ok(fm_backend_choose(&backend));
  return backend;
}

static inline void assert_last_form(fm_passes *passes, const char *wanted, size_t count) {
  const fm_pass *last = &passes->forms[passes->count - 1];
  char *cleaned = strndup(last->text, last->length);
  assert_string_equal(cleaned, wanted);
  if (passes->count != count) fail_msg("%zu forms lead to: %s", passes->count, cleaned);
  free(cleaned);
  fm_passes_free(passes);
}

static inline void assert_cleans(const char *text, const char *wanted, size_t count) {
  FOR_EACH_BACKEND () {
    fm_passes passes = {0};
    assert_ok(fm_passes_make(&passes, chosen_backend(), text, strlen(text), false));
    assert_last_form(&passes, wanted, count);
  }
}
