/* Reading the line that flipmark_tag_make writes: "flipmark-tag: KEY-ID MAC". */
#pragma once

#include <flipmark_text.h>

enum { TAG_BITS = 128 };

typedef struct {
  flipmark_tag state;
  const flipmark_key *key; /* Of a valid tag. */
  size_t body_length;      /* The text without a tag that ends it. */
} tag_check;

flipmark_status tag_verify(const flipmark_ring *ring, const char *text, size_t length,
                           tag_check *check);
size_t without_last_line_ends(const char *text, size_t length);
