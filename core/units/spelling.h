/* A run of letters and their look-alikes, and the alphabets that could spell it. */
#pragma once

#include "units/traits.h"

typedef struct {
  const char *text;
  size_t length;
  bool mostly_greek;
  bool odd_latin_twins[2]; /* As in the census. Those that are not odd count as Latin. */
} fm_spelt_text;

typedef struct {
  size_t start, end;
  size_t letters; /* 0, once there is no more. */
  size_t borders;
  uint32_t used;  /* The set of its characters' sorts. */
  uint32_t able;  /* The set of the alphabets, and FM_NUMERALS, that have a twin for each. */
  bool attached;  /* To a letter of a script that has few twins, so it is part of a longer word. */
  bool has_small; /* Some letter is in lower case. */
  bool all_ascii_twins;
} fm_spelling;

static inline fm_sort fm_sort_in_spelling(const fm_spelt_text *text, fm_traits traits) {
  fm_sort sort = fm_sort_in(traits);
  return sort == FM_LATIN_TWIN && !text->odd_latin_twins[!!(traits & FM_IN_USE)] ? FM_LATIN : sort;
}

/* The first that starts at or after `at`. A long run of ASCII comes as one Latin word, which starts
 * where it ends, since nothing in it changes. */
fm_spelling fm_next_spelling(const fm_spelt_text *text, size_t at);
