/* A word that only one of its alphabets can spell is an anchor. The others follow the anchors on
 * either side, so a text may hold honest passages in several alphabets. */
#include "units/mend.h"
#include "units/spelling.h"
#include "units/unicode.h"

/* With this many telling words, or borders in them, the text is disguised, and doubtful words are
 * respelled too. */
enum { SEVERAL = 4 };

/* Formulas do not mix these with Latin letters, nor do their own languages. */
#define NEVER_MIXED (FM_SET(FM_CYRILLIC) | FM_SET(FM_ARMENIAN) | FM_SET(FM_LATIN_TWIN))

static bool is_single(uint32_t set) { return set && !(set & (set - 1)); }
static fm_sort first_of(uint32_t set) { return set ? (fm_sort)__builtin_ctz(set) : FM_PLAIN; }

/* Its set, or 0. */
static uint32_t anchor_of(const fm_spelling *word) {
  uint32_t able = word->able & FM_ALPHABETS;
  return is_single(able) ? able & word->used : 0;
}

/* Science writes names such as TNF-alpha with a Greek letter at one end, and Hebrew glues a prefix
 * to a foreign word. */
static bool tells_of_disguise(const fm_spelt_text *text, const fm_spelling *word) {
  if (!word->borders || !(word->able & FM_ALPHABETS)) return false;
  uint32_t never_mixed = NEVER_MIXED | (text->mostly_greek ? FM_SET(FM_GREEK) : 0);
  if (word->used & never_mixed && !(word->used & FM_SET(FM_SYMBOL_TWIN))) return true;
  return word->letters >= (word->has_small ? 5 : 6) &&
         (word->borders > 1 || anchor_of(word) == FM_SET(FM_GREEK));
}

typedef struct {
  size_t telling;
  uint32_t planted; /* If the text is disguised, the sorts that it was disguised with. */
  uint32_t main;    /* The set of the alphabet with most letters in anchors. */
} survey;

static survey take_survey(const fm_spelt_text *text) {
  size_t anchors[FM_NUMERALS] = {0}, telling = 0, all_twins = 0, genuine = 0;
  uint32_t mixed_sorts = 0, twin_sorts = 0;
  for (fm_spelling word = {0}; (word = fm_next_spelling(text, word.end)).letters;) {
    anchors[first_of(anchor_of(&word))] += word.letters;
    if (tells_of_disguise(text, &word)) {
      telling += word.used & NEVER_MIXED ? MIN(word.borders, 2) : 1;
      mixed_sorts |= word.used;
    } else if (!(word.used & FM_SET(FM_LATIN))) {
      bool passes = word.able & FM_SET(FM_LATIN) && !word.attached;
      genuine += !passes;
      if (!passes || (word.letters < 3 && !(word.used & NEVER_MIXED))) continue;
      all_twins++;
      twin_sorts |= word.used;
    }
  }
  survey found = {.telling = telling, .planted = telling >= SEVERAL ? mixed_sorts : 0};
  /* No language has twins for nearly all of its words. */
  if (all_twins >= SEVERAL + 4 * genuine) found.planted |= twin_sorts;
  fm_sort main = FM_LATIN;
  for (fm_sort each = FM_LATIN; each < FM_NUMERALS; each++)
    if (anchors[each] > anchors[main]) main = each;
  found.main = FM_SET(main);
  return found;
}

static bool is_digit(uint32_t code) { return code - '0' < 10; }

static bool is_number(const fm_spelt_text *text, const fm_spelling *word) {
  return word->able & FM_SET(FM_NUMERALS) &&
         (!word->all_ascii_twins || is_digit(fm_code_before(text->text, word->start)) ||
          is_digit(fm_code_at(text->text, word->end, text->length)));
}

/* `before` and `after` are the nearest anchors. FM_PLAIN: leave it as it is. */
static fm_sort choose_alphabet(const fm_spelt_text *text, const survey *found,
                               const fm_spelling *word, uint32_t before, uint32_t after) {
  uint32_t near = before | after ? before | after : found->main;
  bool has_signs = word->used & FM_SET(FM_SYMBOL_TWIN);
  if (word->borders) {
    bool strange = word->used & found->planted & ~near || !(word->used & ~found->planted);
    if (!strange && (has_signs || !tells_of_disguise(text, word))) return FM_PLAIN;
  } else if (word->attached || word->used & (near | ~found->planted)) {
    return found->planted ? first_of(word->used & FM_ALPHABETS) : FM_PLAIN;
  }
  if (!(word->used & near) && is_number(text, word)) return FM_NUMERALS;
  uint32_t native = word->all_ascii_twins ? 0 : word->used;
  const uint32_t wishes[] = {anchor_of(word), found->main & (near | native), before, after,
                             word->borders ? word->used | FM_SET(FM_LATIN) : 0};
  for (size_t i = 0; i < COUNT_OF(wishes); i++)
    if (wishes[i] & word->able & FM_ALPHABETS) return first_of(wishes[i] & word->able);
  return FM_PLAIN;
}

static uint32_t latin_at(const fm_spelt_text *text, size_t at) {
  uint32_t code = fm_code_at(text->text, at, text->length);
  bool has_twin = code >= 0x80 && fm_is_among(FM_LATIN, fm_spellings_in(fm_traits_of(code))) &&
                  fm_sort_of(code) != FM_LATIN;
  return has_twin ? fm_twin_in(FM_LATIN, code) : code;
}

/* An upright stroke passes for both I and l. A word seldom starts with l and a consonant. */
static uint32_t read_stroke(const fm_spelt_text *text, const fm_spelling *word, size_t at,
                            fm_char stroke) {
  bool is_small = fm_traits_of(stroke.code) & FM_SMALL;
  uint32_t next = latin_at(text, at + stroke.length);
  bool doubled = next == 'l' || next == 'I';
  if (at > word->start) return word->has_small ? 'l' : 'I';
  if (word->letters == 1) return is_small && next != ' ' ? 'l' : 'I';
  bool before_vowel = fm_is_one_of(next, "aeiouy") || (next >= 0x80 && word->has_small);
  return before_vowel || (doubled && fm_code_before(text->text, at) == '\'') ? 'l' : 'I';
}

static flipmark_status respell(const fm_spelt_text *text, const fm_spelling *word, fm_sort alphabet,
                               fm_copy *copy) {
  const bool is_ascii = word->end - word->start == word->letters;
  if (is_ascii && word->used == FM_SET(alphabet)) return FLIPMARK_OK;
  fm_char each;
  for (size_t at = word->start; at < word->end; at += each.length) {
    each = fm_char_at(text->text, at, text->length);
    fm_traits traits = fm_traits_of(each.code);
    bool is_own = alphabet != FM_NUMERALS && fm_sort_in_spelling(text, traits) == alphabet;
    if ((is_own && traits & FM_IN_USE) || !fm_is_among(alphabet, fm_spellings_in(traits))) continue;
    uint32_t twin = fm_twin_in(alphabet, each.code);
    if (twin == 'I' || twin == 'l') twin = read_stroke(text, word, at, each);
    if (twin == each.code) continue;
    TRY(fm_copy_replace_by_char(copy, at, at + each.length, twin));
    copy->disguises++;
  }
  return FLIPMARK_OK;
}

flipmark_status fm_mend_twins(const fm_census *census, fm_copy *copy) {
  if (!census->may_have_twins) return FLIPMARK_OK;
  fm_spelt_text text = {copy->original,
                        copy->original_length,
                        census->mostly_greek,
                        {census->odd_latin_twins[0], census->odd_latin_twins[1]}};
  survey found = take_survey(&text);
  if (!found.telling && !found.planted) return FLIPMARK_OK;
  if (found.planted) {
    text.odd_latin_twins[0] = true;
    found.planted |= FM_SET(FM_LATIN_TWIN);
  }
  uint32_t before = 0;
  fm_spelling anchor = {0}, word = fm_next_spelling(&text, 0);
  for (fm_spelling next; word.letters; word = next) {
    next = fm_next_spelling(&text, word.end);
    if (anchor.end <= word.end)
      for (anchor = next; anchor.letters && !anchor_of(&anchor);)
        anchor = fm_next_spelling(&text, anchor.end);
    fm_sort alphabet = choose_alphabet(&text, &found, &word, before, anchor_of(&anchor));
    if (alphabet) TRY(respell(&text, &word, alphabet, copy));
    if (anchor_of(&word)) before = anchor_of(&word);
  }
  return FLIPMARK_OK;
}
