/* What a tokenizer is made of, and the readers that fill one in. */
#pragma once

#include "added.h"
#include "rewrite.h"
#include "split.h"

/* Text passes through two stages, then the splitter, then the merges. Each stage takes out its
 * added tokens, and rewrites the text between them. */
enum { STAGE_RAW, STAGE_NORMALIZED, STAGE_COUNT };

typedef struct {
  added_set added;
  rewrite_rules rules;
} stage;

struct tokenizer {
  stage stages[STAGE_COUNT];
  bool prefix_first_only; /* The second stage adds its space only at the start of the text. */
  splitter splitter;
  vocabulary tokens;
  size_t image_size;    /* If not 0, this struct and its tables are one image. */
  uint32_t added_limit; /* One more than the greatest id of an added token. */
};

bool read_json(tokenizer *self, slice file, char *error);
bool read_gguf(tokenizer *self, slice file, char *error);
