#include "detect/model/word_rivals.h"
#include "units/words.h"
#include "vocabulary/vocabulary.h"

#include <math.h>

enum { MOST_LOST_WORDS = 32 };

/* Of the tokens that share a stem, only the likeliest runs on its wait. The model may have their
 * order wrong, by about this much in their logits. */
static const float ORDER_ERROR = 0.15F;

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

static bool has_stem(const fm_contest *race, size_t rivals, uint32_t stem) {
  for (size_t i = 0; i < rivals; i++)
    if (fm_is_keyed(race, i) && race->rivals[i] == (flipmark_token)stem) return true;
  return false;
}

/* A token with no stem of its own in this place has noise that the key does not know. It still
 * shortens the winner's odds. */
static fm_contest race_of_stems(const flipmark_reading *reading, size_t at, first_pair own,
                                const fm_word_reader *reader,
                                const flipmark_vocabulary *spellings) {
  const fm_shortlist *tokens = fm_shortlist_at(reading, at);
  fm_contest race = {.token = tokens->count ? (uint32_t)at : 0, .trust = 1};
  for (size_t i = 0; i < tokens->count; i++) {
    first_pair pair = pair_of(*reader, spellings, &tokens->rivals[i]);
    if (!pair.exists || pair.begins_word != own.begins_word) continue;
    if (pair.stem == own.stem) {
      float lead = (tokens->own_gap - tokens->gaps[i]) / ORDER_ERROR;
      race.trust = MIN(race.trust, (1 + tanhf(lead / 2)) / 2);
    } else if (!has_stem(&race, i, pair.stem)) {
      race.rivals[i] = (flipmark_token)pair.stem;
      race.keyed |= (uint16_t)(1U << i);
    }
  }
  return race;
}

typedef struct {
  const uint32_t *words;
  size_t count, next;
  fm_contest *races;
} matching;

/* A tokenizer may drop or respell a character, so a word is looked for a little way on. */
static void match_word(matching *text, uint32_t id, uint32_t stem, const fm_contest *race) {
  for (size_t at = text->next; at < MIN(text->next + MOST_LOST_WORDS, text->count); at++) {
    if (text->words[at] != id) continue;
    if (stem == (id & FM_STEM_BITS)) text->races[at] = *race;
    text->next = at + 1;
    return;
  }
}

void fm_list_word_rivals(const flipmark_reading *reading, const flipmark_vocabulary *spellings,
                         const uint32_t *words, size_t count, fm_contest *races) {
  for (size_t i = 0; i < count; i++) races[i].token = 0;
  matching text = {words, count, 0, races};
  fm_word_reader reader = {0};
  fm_contest open = {0}; /* Of the last word, and for `open_stem`. */
  uint32_t open_stem = 0;
  bool any_word = false;
  for (size_t at = 0; at < reading->count; at++) {
    first_pair own = pair_of(reader, spellings, &reading->ids[at]);
    fm_contest race = {0};
    if (own.exists) race = race_of_stems(reading, at, own, &reader, spellings);
    if (own.exists && !own.begins_word) {
      open = race;
      open_stem = own.stem;
      race.token = 0;
    }
    fm_spelling spelling = fm_spell(spellings, &reading->ids[at]);
    const char *next = spelling.bytes, *end = next + spelling.length;
    for (fm_word_event event = FM_WORD_CHANGED; event != FM_BYTES_USED_UP;) {
      uint32_t last = reader.id;
      event = fm_word_read(&reader, &next, end);
      if (event != FM_WORD_BEGAN) continue;
      if (any_word) match_word(&text, last, open_stem, &open);
      any_word = true;
      open = race;
      open_stem = own.stem;
      race.token = 0;
    }
  }
  if (any_word) match_word(&text, reader.id, open_stem, &open);
}
