/* The forms in which a text is tested. None of them depends on a key. */
#pragma once

#include "units/copy.h"
#include "units/words.h"

/* In order: as it was saved, less a byte-order mark and Windows line ends; with its characters and
 * the gaps between its words cleaned; and that again with hard-wrapped lines joined. A form that
 * changes nothing is left out. */
enum { FM_MOST_PASSES = 3, FM_MOST_STEPS = 7 };

typedef struct {
  const char *text;
  size_t length;
  size_t edits, disguises; /* Since the form before, as a copy counts them. */
  size_t step_count;       /* The steps that lead to it. */
} fm_pass;

/* A passage with no edit in this many bytes has lost too little to be hidden by it. */
enum { FM_REACH = 128 };

/* Bytes of a form that hold edits, and FM_REACH or more on each side of them. */
typedef struct {
  uint32_t start, end;
} fm_change;

typedef struct {
  const fm_change *each;
  size_t count;
} fm_changes;

/* Start with zeros. Its memory is reused from text to text. */
typedef struct {
  size_t count;
  fm_pass forms[FM_MOST_PASSES];

  const fm_backend *backend;
  fm_pass next;
  fm_copy steps[FM_MOST_STEPS]; /* Each is made from the one before. */
  fm_words compared[2];
  fm_buffer changes, excerpt;
} fm_passes;

/* With `as_is`, there is one pass: the text itself. */
flipmark_status fm_passes_make(fm_passes *passes, const fm_backend *backend, const char *text,
                               size_t length, bool as_is);
/* The same for a word key, with only the forms whose words differ. */
flipmark_status fm_passes_make_for_words(fm_passes *passes, const fm_backend *backend,
                                         const char *text, size_t length, bool as_is);
/* Whether the pass mends so little that the one before must show a trace of any mark in it. */
bool fm_pass_is_light(const fm_passes *passes, size_t pass);
/* If a long text's pass changes only a small part of an earlier one, lists where, until the next
 * call. Otherwise it lists nothing. */
flipmark_status fm_pass_changes(fm_passes *passes, size_t base, size_t pass, fm_changes *changes);
/* What a further pass so changes in the one before, end to end. It may be empty. */
flipmark_status fm_pass_excerpt(fm_passes *passes, size_t pass, fm_pass *excerpt);
/* The last that is not light, or else the first. */
size_t fm_last_heavy_pass(const fm_passes *passes);
size_t fm_pass_offset_back(const fm_passes *passes, size_t pass, size_t offset);
/* The same, but only as far back as an earlier pass. */
size_t fm_pass_offset_in(const fm_passes *passes, size_t base, size_t pass, size_t offset);
void fm_passes_free(fm_passes *passes);
