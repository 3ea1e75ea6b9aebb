/* Where a long text's form differs from an earlier one, if that is only here and there. */
#include "units/passes.h"
#include "units/unicode.h"

enum { LONG_TEXT = 1 << 14, BLOCK = 128, MOST_SHARE = 4 };

static bool is_near_an_edit(const fm_passes *passes, size_t base, size_t pass, size_t start,
                            size_t end) {
  start -= MIN(start, FM_REACH);
  end = MIN(end + FM_REACH, passes->forms[pass].length);
  const fm_copy *first = passes->steps + passes->forms[base].step_count;
  for (const fm_copy *copy = passes->steps + passes->forms[pass].step_count - 1;; copy--) {
    if (fm_copy_has_edit(copy, start, end)) return true;
    if (copy == first) return false;
    start = fm_copy_offset_back(copy, start);
    end = fm_copy_offset_back(copy, end);
  }
}

/* The first block from `at` on that is near an edit. Strides double, and then halve. */
static size_t next_edited_block(const fm_passes *passes, size_t base, size_t pass, size_t at) {
  for (size_t stride = BLOCK; at < passes->forms[pass].length && stride >= BLOCK;) {
    bool is_clear = !is_near_an_edit(passes, base, pass, at, at + stride);
    at += is_clear ? stride : 0;
    stride = is_clear ? 2 * stride : stride / 2;
  }
  return at;
}

static uint32_t character_from(const fm_pass *form, size_t at) {
  while (at < form->length && fm_is_continuation(form->text[at])) at++;
  return (uint32_t)MIN(at, form->length);
}

flipmark_status fm_pass_changes(fm_passes *passes, size_t base, size_t pass, fm_changes *changes) {
  const fm_pass *form = &passes->forms[pass];
  *changes = (fm_changes){0};
  if (form->length < LONG_TEXT) return FLIPMARK_OK;
  size_t count = 0, changed = 0;
  for (size_t start, end = 0;
       (start = next_edited_block(passes, base, pass, end)) < form->length;) {
    end = start;
    do {
      end += BLOCK;
      if ((changed += BLOCK) * MOST_SHARE > form->length) return FLIPMARK_OK;
    } while (end < form->length && is_near_an_edit(passes, base, pass, end, end + BLOCK));
    TRY(fm_buffer_grow(&passes->changes, (count + 1) * sizeof(fm_change)));
    ((fm_change *)passes->changes.data)[count++] =
        (fm_change){character_from(form, start), character_from(form, end)};
  }
  *changes = (fm_changes){passes->changes.data, count};
  return FLIPMARK_OK;
}

flipmark_status fm_pass_excerpt(fm_passes *passes, size_t pass, fm_pass *excerpt) {
  fm_changes changes;
  TRY(fm_pass_changes(passes, pass - 1, pass, &changes));
  size_t length = 0;
  for (size_t i = 0; i < changes.count; i++) {
    size_t start = changes.each[i].start, more = changes.each[i].end - start;
    TRY(fm_buffer_grow(&passes->excerpt, length + more));
    memcpy((char *)passes->excerpt.data + length, passes->forms[pass].text + start, more);
    length += more;
  }
  *excerpt = (fm_pass){.text = passes->excerpt.data, .length = length};
  return FLIPMARK_OK;
}
