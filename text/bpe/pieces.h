/* The common split patterns, matched one piece at a time. */
#pragma once

#include "unicode.h"

/* How the patterns differ. Each is compiled apart, with these as constants. */
typedef struct {
  bool gpt2;         /* Only a space may lead a word, and line ends are like other white space. */
  bool digits_first; /* The Digits pre-tokenizer has already cut around each digit. */
  bool cased;        /* A capital after a small letter starts a word. */
  bool suffixes;     /* A contraction stays with its word. */
  bool marks;        /* Marks count as letters. */
  bool han;          /* Chinese characters are in no word, but make runs of their own. */
  unsigned digits;   /* The most in one piece, or 0 for any number. */
} style;

/* Whether slashes, like line ends, stay with the symbols before them. */
ALWAYS_INLINE bool takes_slashes(style rules) { return rules.cased && !rules.han; }

/* The length of "'s", "'ll" or the like at `at`, or 0. */
ALWAYS_INLINE size_t contraction_at(style rules, slice text, size_t at) {
  if (at + 1 >= text.length || text.bytes[at] != '\'') return 0;
  uint8_t fold = rules.gpt2 ? 0 : 0x20, first = text.bytes[at + 1] | fold;
  if (first == 's' || first == 't' || first == 'm' || first == 'd') return 2;
  if (at + 2 == text.length) return 0;
  if (fold && character_at(text, at + 1).code == 0x17F) return 3; /* The long s folds to s. */
  uint8_t second = text.bytes[at + 2] | fold;
  return (first == 'l' ? second == 'l' : (first == 'r' || first == 'v') && second == 'e') ? 3 : 0;
}

/* Skips characters that have one of `classes`, or that have none of them. */
ALWAYS_INLINE size_t skip(slice text, size_t at, uint8_t classes, bool having) {
  for (character next; at < text.length; at += next.length) {
    next = character_at(text, at);
    if (!!(unicode_classes[next.code] & classes) != having) break;
  }
  return at;
}

ALWAYS_INLINE bool is_line_end(uint8_t byte) { return byte == '\n' || byte == '\r'; }

/* White space goes up to its last line end, or else leaves its last character for the next word. */
ALWAYS_INLINE size_t spaces_end(style rules, slice text, size_t at) {
  size_t end = skip(text, at, CLASS_SPACE, true);
  for (size_t back = end; !rules.gpt2 && back > at; back--)
    if (is_line_end(text.bytes[back - 1])) return back;
  if (end == text.length || (rules.digits_first && class_at(text, end) & CLASS_DIGIT)) return end;
  size_t last = character_before(text, end);
  return last > at ? last : end;
}

ALWAYS_INLINE size_t gpt2_piece_end(style rules, slice text, size_t at) {
  size_t length = contraction_at(rules, text, at);
  if (length) return at + length;
  size_t body = at + (text.bytes[at] == ' ' && at + 1 < text.length);
  uint8_t class = class_at(text, body), alone = rules.digits_first ? CLASS_DIGIT : 0;
  if (class & CLASS_LETTER) return skip(text, body, CLASS_LETTER, true);
  if (class & alone) return at + character_at(text, at).length;
  if (class & CLASS_NUMBER) return skip(text, body, CLASS_NUMBER, true);
  if (class & CLASS_SPACE) return spaces_end(rules, text, at);
  return skip(text, body, CLASS_LETTER | CLASS_NUMBER | CLASS_SPACE | alone, false);
}

ALWAYS_INLINE uint8_t class_in_word(style rules, uint32_t code) {
  return rules.han && unicode_kinds[code] & KIND_HAN ? 0 : unicode_classes[code];
}

ALWAYS_INLINE size_t skip_in_word(style rules, slice text, size_t at, uint8_t classes) {
  for (character next; at < text.length; at += next.length) {
    next = character_at(text, at);
    if (!(class_in_word(rules, next.code) & classes)) break;
  }
  return at;
}

/* Capitals, then small letters. With none of those, the word ends after the last character that
 * could pass for one, and only failing that after the capitals. */
ALWAYS_INLINE size_t cased_word_end(style rules, slice text, size_t at) {
  size_t end = skip_in_word(rules, text, at, CLASS_UPPER | CLASS_MARK);

  if (end < text.length && class_in_word(rules, character_at(text, end).code) & CLASS_LOWER)
    return skip_in_word(rules, text, end, CLASS_LOWER | CLASS_MARK);
  for (size_t back = end, before; back > at; back = before)
    if (class_at(text, before = character_before(text, back)) & (CLASS_LOWER | CLASS_MARK))
      return back;

  return end;
}

ALWAYS_INLINE size_t piece_end(style rules, slice text, size_t at) {
  if (rules.gpt2) return gpt2_piece_end(rules, text, at);
  size_t length = rules.cased ? 0 : contraction_at(rules, text, at);
  if (length) return at + length;
  const uint8_t letters = CLASS_LETTER | (rules.marks ? CLASS_MARK : 0);
  const uint8_t in_words = letters | (rules.cased ? CLASS_MARK : 0);
  character first = character_at(text, at);
  uint8_t class = unicode_classes[first.code];
  size_t second = at + first.length;
  if (rules.han && unicode_kinds[first.code] & KIND_HAN) {
    while (second < text.length && kind_at(text, second) & KIND_HAN)
      second += character_at(text, second).length;
    return second;
  }
  if (class & CLASS_NUMBER) {
    for (unsigned taken = 1; taken < rules.digits; taken++)
      if (second < text.length && class_at(text, second) & CLASS_NUMBER)
        second += character_at(text, second).length;
    return second;
  }
  uint32_t next = second < text.length ? character_at(text, second).code : ' ';
  if (class & in_words || (class_in_word(rules, next) & in_words && !is_line_end(text.bytes[at]))) {
    if (!rules.cased) return skip(text, second, letters, true);

    size_t end = cased_word_end(rules, text, class & in_words ? at : second);
    return end + (rules.suffixes ? contraction_at(rules, text, end) : 0);
  }
  if (class & CLASS_SPACE &&
      (first.code != ' ' || unicode_classes[next] & (CLASS_SPACE | CLASS_NUMBER | CLASS_LETTER)))
    return spaces_end(rules, text, at);
  size_t end = skip(text, second, letters | CLASS_NUMBER | CLASS_SPACE, false);
  while (end < text.length &&
         (is_line_end(text.bytes[end]) || (takes_slashes(rules) && text.bytes[end] == '/')))
    end++;
  return end;
}
