/* Reading the line that flipmark_tag_make writes: "flipmark-tag: KEY-ID MAC". */
#pragma once

#include <flipmark_text.h>

#define TAG_PREFIX "flipmark-tag:"
enum { TAG_BITS = 128, TAG_PREFIX_LENGTH = sizeof TAG_PREFIX - 1, TAG_ID_LENGTH = 16 };

typedef struct {
  flipmark_tag state;
  const flipmark_key *key; /* Of a valid tag. */
  size_t body_start;       /* After a byte-order mark, which is never signed. */
  size_t body_length;      /* The text without a tag that ends it. */
} tag_check;

flipmark_status tag_verify(const flipmark_ring *ring, const char *text, size_t length,
                           tag_check *check);
/* The first key of the ring with this id, or NULL. */
const flipmark_key *key_named_by_tag(const flipmark_ring *ring, const char *id);

flipmark_status signed_tag_make(const flipmark_key *key, const char *text, size_t length,
                                char line[FLIPMARK_TAG_SIZE]);
/* Leaves `check` as it is, unless the text ends with a signing key's tag. */
flipmark_status signed_tag_verify(const flipmark_ring *ring, const char *text, size_t length,
                                  tag_check *check);

size_t without_last_line_ends(const char *text, size_t length);
