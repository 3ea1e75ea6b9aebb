/* An edited copy of a text, with the way back to the original's offsets. */
#pragma once

#include "base.h"

typedef struct {
  const char *original;
  size_t original_length;
  const char *text; /* The original itself, if there was no edit. */
  size_t length;
  size_t edits;
  size_t disguises; /* The edits that no honest program would have made needful. */

  size_t copied; /* Bytes of the original that are accounted for. */
  size_t anchor_count;
  fm_buffer bytes, anchors;
} fm_copy;

void fm_copy_start(fm_copy *copy, const char *original, size_t length);
/* Edits go from left to right. */
flipmark_status fm_copy_replace(fm_copy *copy, size_t start, size_t end, const char *with,
                                size_t length);
flipmark_status fm_copy_replace_by_char(fm_copy *copy, size_t start, size_t end, uint32_t code);
void fm_copy_finish(fm_copy *copy);
/* The offset in the original, rounded up to lie between characters. */
size_t fm_copy_offset_back(const fm_copy *copy, size_t offset);
/* Whether an edit ends from `start` to `end` in the copy. */
bool fm_copy_has_edit(const fm_copy *copy, size_t start, size_t end);
void fm_copy_free(fm_copy *copy);
