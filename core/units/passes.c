#include "units/passes.h"
#include "units/mend.h"
#include "units/traits.h"
#include "units/unicode.h"

#include <string.h>

/* An edit spoils about six tokens' scores, and this many bytes hold about twelve tokens. */
enum { BYTES_A_LIGHT_EDIT = 50 };

typedef flipmark_status mender(const fm_census *census, fm_copy *copy);
typedef flipmark_status line_mender(fm_lines *lines, fm_copy *copy);

static void start(fm_passes *passes, const fm_backend *backend, const char *text, size_t length) {
  passes->backend = backend;
  passes->count = 0;
  passes->next = (fm_pass){.text = text, .length = length};
}

static fm_copy *start_step(fm_passes *passes) {
  fm_copy *copy = &passes->steps[passes->next.step_count];
  fm_copy_start(copy, passes->next.text, passes->next.length);
  return copy;
}

static void end_step(fm_passes *passes) {
  fm_pass *form = &passes->next;
  fm_copy *copy = &passes->steps[form->step_count];
  if (!copy->edits) return;
  fm_copy_finish(copy);
  *form = (fm_pass){copy->text, copy->length, form->edits + copy->edits,
                    form->disguises + copy->disguises, form->step_count + 1};
}

static flipmark_status take_step(fm_passes *passes, mender *mend, const fm_census *census) {
  TRY(mend(census, start_step(passes)));
  end_step(passes);
  return FLIPMARK_OK;
}

static flipmark_status take_step_by_lines(fm_passes *passes, line_mender *mend, fm_lines *lines) {
  if (lines->text != passes->next.text)
    fm_lines_start(lines, passes->backend, passes->next.text, passes->next.length);
  TRY(mend(lines, start_step(passes)));
  end_step(passes);
  return FLIPMARK_OK;
}

static void end_form(fm_passes *passes, bool differs) {
  if (differs) passes->forms[passes->count++] = passes->next;
  passes->next.edits = passes->next.disguises = 0;
}

/* One disguise can hide another from the census, which is then taken again. */
static flipmark_status undo_disguise(fm_passes *passes, mender *mend, fm_census *census) {
  size_t disguises = passes->next.disguises;
  TRY(take_step(passes, mend, census));
  if (passes->next.disguises == disguises) return FLIPMARK_OK;
  return fm_take_census(passes->backend, passes->next.text, passes->next.length, census);
}

static flipmark_status clean_characters(fm_passes *passes, fm_census *census) {
  /* No-break spaces are no disguise, but can hide a run. */
  bool blanks = fm_is_among(FM_BLANK, census->odd_sorts);
  TRY(undo_disguise(passes, fm_mend_characters, census));
  TRY(undo_disguise(passes, fm_mend_twins, census));
  census->wide_gaps |= blanks;
  return take_step(passes, fm_mend_decomposed, census);
}

flipmark_status fm_passes_make(fm_passes *passes, const fm_backend *backend, const char *text,
                               size_t length, bool as_is) {
  fm_census census;
  TRY(fm_take_census(backend, text, length, &census));
  start(passes, backend, text, length);
  if (!as_is) TRY(take_step(passes, fm_mend_file_format, &census));
  end_form(passes, true);
  if (as_is) return FLIPMARK_OK;
  TRY(clean_characters(passes, &census));
  fm_lines lines;
  fm_lines_start(&lines, backend, text, length);
  if (census.wide_gaps) TRY(take_step_by_lines(passes, fm_mend_gaps, &lines));
  /* A disguise gets a form to itself, since a model may have written the curly quotes. */
  bool disguised = passes->next.disguises;
  if (disguised) end_form(passes, true);
  TRY(take_step(passes, fm_mend_typesetting, &census));
  if (!disguised) end_form(passes, passes->next.edits);
  TRY(take_step_by_lines(passes, fm_mend_wrapping, &lines));
  end_form(passes, passes->next.edits);
  return FLIPMARK_OK;
}

static flipmark_status compare_words(fm_passes *passes, fm_change before, fm_change after,
                                     bool *differ) {
  const fm_pass *last = &passes->forms[passes->count - 1];
  fm_words *old = &passes->compared[0], *new = &passes->compared[1];
  TRY(fm_words_split(old, passes->backend, last->text + before.start, before.end - before.start));
  TRY(fm_words_split(new, passes->backend, passes->next.text + after.start,
                     after.end - after.start));
  size_t bytes = old->count * sizeof(uint32_t);
  *differ = old->count != new->count || (bytes && memcmp(old->ids.data, new->ids.data, bytes) != 0);
  return FLIPMARK_OK;
}

static flipmark_status end_form_of_words(fm_passes *passes) {
  if (!passes->next.edits) return FLIPMARK_OK;
  const size_t pass = passes->count, base = pass - 1;
  passes->forms[pass] = passes->next;
  fm_changes changes;
  TRY(fm_pass_changes(passes, base, pass, &changes));
  bool differ = false;
  if (!changes.count)
    TRY(compare_words(passes, (fm_change){0, (uint32_t)passes->forms[base].length},
                      (fm_change){0, (uint32_t)passes->next.length}, &differ));
  for (size_t i = 0; i < changes.count && !differ; i++) {
    fm_change after = changes.each[i];
    fm_change before = {after.start ? (uint32_t)fm_pass_offset_in(passes, base, pass, after.start)
                                    : 0,
                        (uint32_t)fm_pass_offset_in(passes, base, pass, after.end)};
    TRY(compare_words(passes, before, after, &differ));
  }
  end_form(passes, differ);
  return FLIPMARK_OK;
}

flipmark_status fm_passes_make_for_words(fm_passes *passes, const fm_backend *backend,
                                         const char *text, size_t length, bool as_is) {
  fm_census census;
  TRY(fm_take_census(backend, text, length, &census));
  start(passes, backend, text, length);
  end_form(passes, true);
  if (as_is) return FLIPMARK_OK;
  /* These end a word as they are. */
  census.odd_sorts &= ~(FM_SET(FM_BLANK) | FM_SET(FM_WIDE_STOP));
  census.stray_returns = false;
  /* The fold drops invisible characters, so they matter only for what they could hide. */
  if (!census.many_invisible && !census.may_have_twins && !census.decomposed)
    census.odd_sorts &= ~FM_SET(FM_INVISIBLE);
  TRY(clean_characters(passes, &census));
  TRY(end_form_of_words(passes));
  TRY(take_step(passes, fm_mend_hyphenation, &census));
  return end_form_of_words(passes);
}

bool fm_pass_is_light(const fm_passes *passes, size_t pass) {
  const fm_pass *form = &passes->forms[pass];
  return !form->disguises && form->edits * BYTES_A_LIGHT_EDIT < form->length;
}

size_t fm_last_heavy_pass(const fm_passes *passes) {
  size_t pass = passes->count - 1;
  while (pass && fm_pass_is_light(passes, pass)) pass--;
  return pass;
}

static size_t undo_steps(const fm_passes *passes, size_t pass, size_t steps_left, size_t offset) {
  const fm_pass *form = &passes->forms[pass];
  while (offset < form->length && fm_is_continuation(form->text[offset])) offset++;
  for (size_t step = form->step_count; step-- > steps_left;)
    offset = fm_copy_offset_back(&passes->steps[step], offset);
  return offset;
}

size_t fm_pass_offset_back(const fm_passes *passes, size_t pass, size_t offset) {
  return undo_steps(passes, pass, 0, offset);
}

size_t fm_pass_offset_in(const fm_passes *passes, size_t base, size_t pass, size_t offset) {
  return undo_steps(passes, pass, passes->forms[base].step_count, offset);
}

void fm_passes_free(fm_passes *passes) {
  for (size_t i = 0; i < FM_MOST_STEPS; i++) fm_copy_free(&passes->steps[i]);
  for (size_t i = 0; i < COUNT_OF(passes->compared); i++) fm_words_free(&passes->compared[i]);
  fm_buffer_free(&passes->changes);
  fm_buffer_free(&passes->excerpt);
}
