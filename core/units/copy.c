#include "units/copy.h"
#include "units/unicode.h"

#include <string.h>

/* Where an edit ends, in both texts. */
typedef struct {
  uint32_t in_copy, in_original;
} anchor;

void fm_copy_start(fm_copy *copy, const char *original, size_t length) {
  *copy = (fm_copy){.original = original,
                    .original_length = length,
                    .bytes = copy->bytes,
                    .anchors = copy->anchors};
}

static void append(fm_copy *copy, const char *bytes, size_t length) {
  memcpy((char *)copy->bytes.data + copy->length, bytes, length);
  copy->length += length;
}

flipmark_status fm_copy_replace(fm_copy *copy, size_t start, size_t end, const char *with,
                                size_t length) {
  TRY(fm_buffer_grow(&copy->bytes, copy->length + length + copy->original_length - copy->copied));
  TRY(fm_buffer_grow(&copy->anchors, (copy->anchor_count + 1) * sizeof(anchor)));
  append(copy, copy->original + copy->copied, start - copy->copied);
  append(copy, with, length);
  copy->copied = end;
  copy->edits++;
  anchor *anchors = copy->anchors.data;
  if (copy->anchor_count && anchors[copy->anchor_count - 1].in_copy == copy->length)
    copy->anchor_count--;
  anchors[copy->anchor_count++] = (anchor){(uint32_t)copy->length, (uint32_t)end};
  return FLIPMARK_OK;
}

flipmark_status fm_copy_replace_by_char(fm_copy *copy, size_t start, size_t end, uint32_t code) {
  char bytes[4];
  return fm_copy_replace(copy, start, end, bytes, fm_char_write(code, bytes));
}

void fm_copy_finish(fm_copy *copy) {
  if (copy->edits)
    append(copy, copy->original + copy->copied, copy->original_length - copy->copied);
  copy->text = copy->edits ? copy->bytes.data : copy->original;
  copy->length = copy->edits ? copy->length : copy->original_length;
}

static size_t anchors_up_to(const fm_copy *copy, size_t offset) {
  const anchor *anchors = copy->anchors.data;
  size_t low = 0, high = copy->anchor_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (anchors[middle].in_copy <= offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

bool fm_copy_has_edit(const fm_copy *copy, size_t start, size_t end) {
  size_t count = anchors_up_to(copy, end);
  return count && ((const anchor *)copy->anchors.data)[count - 1].in_copy >= start;
}

size_t fm_copy_offset_back(const fm_copy *copy, size_t offset) {
  while (offset < copy->length && fm_is_continuation(copy->text[offset])) offset++;
  const anchor *anchors = copy->anchors.data;
  size_t low = anchors_up_to(copy, offset);
  if (low) offset += anchors[low - 1].in_original - (size_t)anchors[low - 1].in_copy;
  offset = MIN(offset, low < copy->anchor_count ? anchors[low].in_original : copy->original_length);
  while (offset < copy->original_length && fm_is_continuation(copy->original[offset])) offset++;
  return offset;
}

void fm_copy_free(fm_copy *copy) {
  fm_buffer_free(&copy->bytes);
  fm_buffer_free(&copy->anchors);
}
