#include "units/edges.h"
#include "units/letters.h"
#include "units/unicode.h"

typedef enum { APART, JOINS, CLINGS, APOSTROPHE } habit;

static habit habit_at(const char *text, size_t length, size_t at) {
  if (at == length) return APART;
  uint32_t code = fm_char_at(text, at, length).code;
  if (code == '\'' || code == 0x2019 || code == 0x2BC) return APOSTROPHE;
  int32_t fold = fm_fold_of(code);
  switch (fm_kind_of_fold(fold)) {
  case FM_VANISHES: return CLINGS;
  case FM_ENDS_WORD: return fm_digit_of_fold(fold) ? JOINS : APART;
  case FM_ONE_LETTER: code = fm_letter_of_fold(fold, code); break;
  case FM_SEVERAL: code = fm_fold_sequences[fold >> 2]; break;
  }
  return FM_IS_UNSPACED(code) ? APART : JOINS;
}

static size_t step_back(const char *text, size_t at) {
  do at--;
  while (at && fm_is_continuation(text[at]));
  return at;
}

/* Of the last character before `*at` that is no mark. It moves `*at` there. */
static habit habit_before(const char *text, size_t length, size_t *at) {
  habit found = CLINGS;
  while (*at && found == CLINGS) found = habit_at(text, length, *at = step_back(text, *at));
  return found;
}

static bool is_edge(const char *text, size_t length, size_t at) {
  if (!at || at == length) return true;
  if (fm_is_continuation(text[at])) return false;
  habit next = habit_at(text, length, at);
  if (next == APART || next == CLINGS) return next == APART;
  if (next == APOSTROPHE &&
      habit_at(text, length, at + fm_char_at(text, at, length).length) != JOINS)
    return true;
  habit last = habit_before(text, length, &at);
  if (last == APOSTROPHE && next == JOINS) last = habit_before(text, length, &at);
  return last != JOINS;
}

size_t fm_word_edge_after(const char *text, size_t length, size_t offset) {
  while (!is_edge(text, length, offset)) offset++;
  return offset;
}

size_t fm_word_edge_before(const char *text, size_t length, size_t offset) {
  while (!is_edge(text, length, offset)) offset--;
  return offset;
}
