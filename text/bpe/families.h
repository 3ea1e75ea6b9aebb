/* The pre-tokenizers that a GGUF file can name. */
#pragma once

#include "support.h"

enum { FAMILY_STEPS = 6 };

typedef struct {
  const char *names;               /* With spaces between them. */
  const char *steps[FAMILY_STEPS]; /* Split patterns, up to a NULL. None: SentencePiece's style. */
  bool digits_first;               /* Before them, each digit is cut out. */
  bool composes;                   /* NFC. */
  bool whole_words;
} family;

/* NULL if the name is unknown. */
const family *family_named(slice name);
