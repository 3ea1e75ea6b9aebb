#include "detect/model/word_rivals.h"
#include "units/words.h"
#include "vocabulary/vocabulary.h"

#include <math.h>

enum { MOST_LOST_WORDS = 32 };

/* Of the tokens that share a stem, only the likeliest runs on its wait. The model is seldom the
 * writer, so it is believed that another token was that one only by this margin. */
static const float OUTRANKED = 1;

/* The first pair that a token adds or changes. */
typedef struct {
  bool exists, begins_word;
  uint32_t stem;
} first_pair;

static first_pair pair_of(fm_word_reader reader, const flipmark_vocabulary *spellings,
                          const flipmark_token *token) {
  first_pair pair = {0};
  if (fm_is_control(spellings, *token)) return pair;
  fm_spelling spelling = fm_spell(spellings, token);
  const char *next = spelling.bytes, *end = next + spelling.length;
  for (uint32_t stem = reader.id & FM_STEM_BITS;;) {
    fm_word_event event = fm_word_read(&reader, &next, end);
    if (event == FM_BYTES_USED_UP || (event == FM_WORD_BEGAN && pair.exists)) return pair;
    pair.begins_word |= event == FM_WORD_BEGAN;
    pair.stem = reader.id & FM_STEM_BITS;
    pair.exists |= pair.begins_word || pair.stem != stem;
  }
}

/* A token with no stem of its own in this place has noise that the key does not know. It still
 * shortens the winner's odds. */
static fm_shortlist list_stems(const fm_shortlist *tokens, first_pair own,
                               const fm_word_reader *reader, const flipmark_vocabulary *spellings) {
  fm_shortlist stems = {0};
  float all = 0, keyed = 0;
  for (size_t i = 0; i < tokens->count; i++) {
    first_pair pair = pair_of(*reader, spellings, &tokens->rivals[i]);
    float gap = tokens->gaps[i];
    all += expf(FM_SHARPNESS * gap);
    if (!pair.exists || pair.begins_word != own.begins_word) continue;
    if (pair.stem == own.stem && gap > tokens->own_gap + OUTRANKED) return (fm_shortlist){0};
    if (pair.stem == own.stem) continue;
    size_t at = 0;
    while (at < stems.count && stems.rivals[at] != (flipmark_token)pair.stem) at++;
    stems.gaps[at] = at < stems.count ? MAX(stems.gaps[at], gap) : gap;
    stems.rivals[at] = (flipmark_token)pair.stem;
    stems.count += at == stems.count;
  }
  if (!tokens->count) return stems;
  if (!stems.count) stems = (fm_shortlist){.rivals = {(flipmark_token)(own.stem ^ 1)}, .count = 1};
  float greatest = -INFINITY;
  for (size_t i = 0; i < stems.count; i++) greatest = MAX(greatest, stems.gaps[i]);
  for (size_t i = 0; i < stems.count; i++)
    keyed += expf(FM_SHARPNESS * (stems.gaps[i] -= greatest));
  stems.own_gap = tokens->own_gap - logf(all / keyed) / FM_SHARPNESS;
  return stems;
}

typedef struct {
  const uint32_t *words;
  size_t count, next;
  fm_shortlist *lists;
} matching;

/* A tokenizer may drop or respell a character, so a word is looked for a little way on. */
static void match_word(matching *text, uint32_t id, uint32_t stem, const fm_shortlist *list) {
  for (size_t at = text->next; at < MIN(text->next + MOST_LOST_WORDS, text->count); at++) {
    if (text->words[at] != id) continue;
    if (stem == (id & FM_STEM_BITS)) text->lists[at] = *list;
    text->next = at + 1;
    return;
  }
}

void fm_list_word_rivals(const flipmark_reading *reading, const flipmark_vocabulary *spellings,
                         const uint32_t *words, size_t count, fm_shortlist *lists) {
  for (size_t i = 0; i < count; i++) lists[i].count = 0;
  matching text = {words, count, 0, lists};
  fm_word_reader reader = {0};
  fm_shortlist open = {0}; /* Of the last word, and for `open_stem`. */
  uint32_t open_stem = 0;
  bool any_word = false;
  for (size_t at = 0; at < reading->count; at++) {
    first_pair own = pair_of(reader, spellings, &reading->ids[at]);
    fm_shortlist list = {0};
    if (own.exists) list = list_stems(fm_shortlist_at(reading, at), own, &reader, spellings);
    if (own.exists && !own.begins_word) {
      open = list;
      open_stem = own.stem;
      list.count = 0;
    }
    fm_spelling spelling = fm_spell(spellings, &reading->ids[at]);
    const char *next = spelling.bytes, *end = next + spelling.length;
    for (fm_word_event event = FM_WORD_CHANGED; event != FM_BYTES_USED_UP;) {
      uint32_t last = reader.id;
      event = fm_word_read(&reader, &next, end);
      if (event != FM_WORD_BEGAN) continue;
      if (any_word) match_word(&text, last, open_stem, &open);
      any_word = true;
      open = list;
      open_stem = own.stem;
      list.count = 0;
    }
  }
  if (any_word) match_word(&text, reader.id, open_stem, &open);
}
