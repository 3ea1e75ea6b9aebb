#include "units/passes.h"
#include "units/unicode.h"

/* A passage with no edit in REACH bytes has lost too little to be hidden by it. */
enum { LONG_TEXT = 1 << 14, BLOCK = 128, REACH = 128, MOST_SHARE = 4 };

static bool is_near_an_edit(const fm_passes *passes, size_t pass, size_t start, size_t end) {
  start -= MIN(start, REACH);
  end = MIN(end + REACH, passes->forms[pass].length);
  for (size_t step = passes->forms[pass].step_count; step-- > passes->forms[pass - 1].step_count;) {
    const fm_copy *copy = &passes->steps[step];
    if (fm_copy_has_edit(copy, start, end)) return true;
    start = fm_copy_offset_back(copy, start);
    end = fm_copy_offset_back(copy, end);
  }
  return false;
}

flipmark_status fm_pass_excerpt(fm_passes *passes, size_t pass, fm_pass *excerpt) {
  const fm_pass *form = &passes->forms[pass];
  *excerpt = (fm_pass){0};
  if (!pass || form->length < LONG_TEXT) return FLIPMARK_OK;
  size_t length = 0;
  for (size_t start = 0, end; start < form->length; start = end) {
    end = MIN(start + BLOCK, form->length);
    while (end < form->length && fm_is_continuation(form->text[end])) end++;
    if (!is_near_an_edit(passes, pass, start, end)) continue;
    if ((length + end - start) * MOST_SHARE > form->length) return FLIPMARK_OK;
    TRY(fm_buffer_grow(&passes->excerpt, length + end - start));
    memcpy((char *)passes->excerpt.data + length, form->text + start, end - start);
    length += end - start;
  }
  *excerpt = (fm_pass){.text = passes->excerpt.data, .length = length};
  return FLIPMARK_OK;
}
