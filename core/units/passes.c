#include "units/passes.h"
#include "units/mend.h"

/* An edit spoils about six tokens' scores, and this many bytes hold about twelve tokens. */
enum { BYTES_A_LIGHT_EDIT = 50 };

typedef flipmark_status mender(const fm_census *census, fm_copy *copy);

static flipmark_status add_pass(fm_passes *passes, mender *mend, const fm_census *census,
                                const char *text, size_t length) {
  fm_copy *copy = &passes->forms[passes->count];
  fm_copy_start(copy, passes->count ? copy[-1].text : text,
                passes->count ? copy[-1].length : length);
  if (mend) TRY(mend(census, copy));
  fm_copy_finish(copy);
  passes->count += copy->edits || !passes->count;
  return FLIPMARK_OK;
}

flipmark_status fm_passes_make(fm_passes *passes, const char *text, size_t length, bool as_is) {
  fm_census census;
  TRY(fm_take_census(text, length, &census));
  passes->count = 0;
  TRY(add_pass(passes, as_is ? NULL : fm_mend_file_format, &census, text, length));
  if (as_is) return FLIPMARK_OK;
  if (census.suspect) TRY(add_pass(passes, fm_mend_characters, &census, text, length));
  return add_pass(passes, fm_mend_wrapping, &census, text, length);
}

bool fm_pass_is_light(const fm_passes *passes, size_t pass) {
  const fm_copy *form = &passes->forms[pass];
  return !form->disguises && form->edits * BYTES_A_LIGHT_EDIT < form->length;
}

size_t fm_last_heavy_pass(const fm_passes *passes) {
  size_t pass = passes->count - 1;
  while (pass && fm_pass_is_light(passes, pass)) pass--;
  return pass;
}

size_t fm_pass_offset_back(const fm_passes *passes, size_t pass, size_t offset) {
  do offset = fm_copy_offset_back(&passes->forms[pass], offset);
  while (pass--);
  return offset;
}

void fm_passes_free(fm_passes *passes) {
  for (size_t i = 0; i < FM_MOST_PASSES; i++) fm_copy_free(&passes->forms[i]);
}
