/* One look at a text, which checks its UTF-8 and says what clean-up it could need. Each form that
 * differs is paid for, so what honest text holds too counts only once it is too common for that. */
#pragma once

#include "simd/backend.h"

typedef struct {
  /* What the text is like. */
  bool windows_lines; /* Every line ends with CR LF. */
  bool mostly_latin;  /* So curly quotes and odd spaces are not the language's own. */
  bool mostly_greek;  /* So a Greek letter by a Latin one is no formula. */
  bool writes_wide;   /* It is Chinese or Japanese, so full-width forms are. */
  bool low_quotes;    /* As German has, whose closing quote is the English opening one. */

  /* What was done to it. */
  uint32_t odd_sorts;     /* The set of the sorts whose characters are to be made plain. */
  bool stray_returns;     /* Some CR is not part of Windows line ends. */
  bool many_invisible;    /* More than any script spells with. */
  bool fillers_are_blank; /* They stand for spaces, and were not slipped in between letters. */
  bool odd_wide_spaces;   /* U+3000 stands for the ordinary space. */
  bool decomposed;
  bool may_have_twins;
  bool odd_latin_twins[2]; /* Those that are out of use, and those in use. */
  bool wide_gaps;          /* Between words there are runs of spaces, or tabs. */
} fm_census;

flipmark_status fm_take_census(const fm_backend *backend, const char *text, size_t length,
                               fm_census *census);
