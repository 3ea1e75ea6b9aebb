/* Changes to a text before it is split, with the way back to its offsets. */
#pragma once

#include "host.h"
#include "unicode.h"

typedef enum { PREFIX_NEVER, PREFIX_ALWAYS, PREFIX_IF_MISSING } prefix_rule;

typedef struct {
  bool compose;       /* NFC. */
  bool marks_spaces;  /* SPACE_MARK and a space are one character, which we write as a space. */
  prefix_rule prefix; /* A space before the text. */
} rewrite_rules;

/* A new character, which ends at `end` in the new text and stands for one that ends at `source`.
 * What follows it is copied from `resumes`. */
typedef struct {
  uint32_t end, source, resumes;
} anchor;

typedef struct {
  uint32_t code;
  uint32_t order;    /* Its combining class. */
  uint32_t consumes; /* How many characters of the source it accounts for. */
  uint32_t place;
} cluster_item;

typedef struct {
  byte_array text;
  ARRAY(anchor) anchors;
  ARRAY(cluster_item) cluster;
  normal_forms *forms;
} rewriter;

/* `out` is the text itself if nothing changes. False if memory ran out. */
bool rewrite(rewriter *self, rewrite_rules rules, slice text, slice *out);
/* Turns rising ends of characters in the last rewritten text into ends in its source. */
void rewrite_restore(const rewriter *self, uint32_t *ends, size_t count);
void rewriter_free(rewriter *self);
