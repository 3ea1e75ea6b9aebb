/* One look at a text, which checks its UTF-8 and says what clean-up it could need. */
#pragma once

#include "base.h"

typedef struct {
  bool windows_lines;   /* Every line ends with CR LF. */
  bool mostly_latin;    /* So curly quotes and odd spaces are not the language's own. */
  bool odd_spaces;      /* They stand in for ordinary ones. */
  bool many_invisible;  /* More than any script spells with. */
  bool mixes_alphabets; /* Inside some word. */
  bool mixed_words;     /* Inside several. */
  bool suspect;         /* Some character may need changing. */
} fm_census;

flipmark_status fm_take_census(const char *text, size_t length, fm_census *census);
