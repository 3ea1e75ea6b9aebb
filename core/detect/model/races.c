#include "detect/model/races.h"
#include "detect/model/word_rivals.h"
#include "detect/repeats.h"
#include "units/words.h"

#include <math.h>

/* A context of tokens is keyed only once. One of words goes on, with the stems that it has left. */
enum { MOST_VISITS = 16, MOST_TOKENS_A_WORD = 4 };

/* A token whose logit is this far below the best is as likely an edit, or a change in how the text
 * was split, as the writer's choice. */
static const float SUSPECT_GAP = -8;

static flipmark_status start(fm_races *races, const flipmark_reading *reading,
                             const flipmark_token *units, size_t count, bool of_words) {
  races->context = 0;
  TRY(fm_buffer_reserve(&races->offered, count * sizeof(fm_contest)));
  races->reading = reading;
  races->units = units;
  races->count = count;
  races->of_words = of_words;
  return FLIPMARK_OK;
}

flipmark_status fm_races_of_tokens(fm_races *races, const flipmark_reading *reading) {
  TRY(start(races, reading, reading->ids, reading->count, false));
  for (size_t at = 0; at < reading->count; at++) {
    const fm_shortlist *list = fm_shortlist_at(reading, at);
    fm_contest *race = (fm_contest *)races->offered.data + at;
    *race = (fm_contest){.token = list->count ? (uint32_t)at : 0,
                         .keyed = (uint16_t)((1U << list->count) - 1),
                         .trust = 1};
    memcpy(race->rivals, list->rivals, list->count * sizeof *list->rivals);
  }
  return FLIPMARK_OK;
}

flipmark_status fm_races_of_words(fm_races *races, const flipmark_reading *reading,
                                  const flipmark_vocabulary *spellings, const flipmark_token *words,
                                  size_t count) {
  TRY(start(races, reading, words, count, true));
  fm_list_word_rivals(reading, spellings, (const uint32_t *)words, count, races->offered.data);
  return FLIPMARK_OK;
}

/* The units of one context whose waits have been given out, the winners first. */
typedef struct {
  flipmark_token units[MOST_VISITS * (FM_RIVALS + 2)];
  size_t count;
} claims;

/* The unit's place among the claims, or their count if it is new. */
static size_t find_claim(const claims *taken, flipmark_token unit) {
  size_t at = 0;
  while (at < taken->count && taken->units[at] != unit) at++;
  return at;
}

static bool claim(claims *taken, flipmark_token unit) {
  if (find_claim(taken, unit) < taken->count) return false;
  taken->units[taken->count++] = unit;
  return true;
}

/* A wait goes to the race that its unit won, or else to the first that it ran in. */
static void share_out_context(const fm_races *races, size_t first, const uint32_t *next) {
  fm_contest *visits[MOST_VISITS];
  claims taken;
  size_t winners = taken.count = 0, most = races->of_words ? MOST_VISITS : 1;
  for (size_t end = first; end != FM_NEVER && winners < most; end = next[end]) {
    if (!claim(&taken, (flipmark_token)((uint32_t)races->units[end + 1] & FM_STEM_BITS))) continue;
    visits[winners] = (fm_contest *)races->races.data + end + 1;
    *visits[winners++] = ((const fm_contest *)races->offered.data)[end + 1];
  }
  for (size_t visit = 0; visit < winners; visit++) {
    fm_contest *race = visits[visit];
    if (!race->token) continue;
    const fm_shortlist *list = fm_shortlist_at(races->reading, race->token);
    for (size_t i = 0; i < list->count; i++) {
      if (!fm_is_keyed(race, i) || claim(&taken, race->rivals[i])) continue;
      race->keyed &= (uint16_t)~(1U << i);
      size_t owner = find_claim(&taken, race->rivals[i]);
      if (visit < owner && owner < winners)
        visits[owner]->earlier += (float)fm_chance_of(list, list->gaps[i]);
    }
    if (race->keyed) continue;
    race->keyed = 1U << FM_STAND_IN;
    race->rivals[FM_STAND_IN] = 0;
    while (!claim(&taken, race->rivals[FM_STAND_IN])) race->rivals[FM_STAND_IN]++;
  }
}

/* An edit spoils its own unit, and those whose context it is in. */
static float chance_of_no_edit(const fm_races *races, size_t position, uint32_t context) {
  const fm_contest *offered = races->offered.data;
  uint32_t last = offered[position].token, first = offered[position - context].token;
  if (!first || last - first > MOST_TOKENS_A_WORD * context) first = last - MIN(last, context);
  float chance = 1;
  for (uint32_t at = first; at <= last; at++)
    chance /= 1 + expf(fminf(SUSPECT_GAP - fm_shortlist_at(races->reading, at)->own_gap, 80));
  return chance;
}

/* For the end of each context, the next end of the same. */
static flipmark_status link_contexts(fm_races *races, const flipmark_key *key, size_t *distinct) {
  const size_t ends = races->count - MIN(races->count, 1), width = key->info.context;
  TRY(fm_buffer_reserve(&races->links, ends * sizeof(uint32_t)));
  uint32_t *links = races->links.data;
  fm_runs runs = {.ids = races->units,
                  .count = ends,
                  .width = width,
                  .salt = key->salt,
                  .progress = races->reading->progress,
                  .backend = races->reading->work.backend};
  TRY(fm_find_repeats(&runs, &races->scratch, races->positions.data, distinct, links));
  for (size_t end = width - 1; end < ends; end++) {
    if (links[end] != FM_NEVER) links[links[end]] = (uint32_t)end;
    links[end] = FM_NEVER;
  }
  return FLIPMARK_OK;
}

flipmark_status fm_races_share_out(fm_races *races, const flipmark_key *key) {
  if (races->context == key->info.context) return FLIPMARK_OK;
  races->context = 0;
  TRY(fm_buffer_reserve(&races->races, races->count * sizeof(fm_contest)));
  TRY(fm_buffer_reserve(&races->positions, races->count * sizeof(uint32_t)));
  size_t contexts;
  TRY(link_contexts(races, key, &contexts));
  fm_contest *chosen = races->races.data;
  uint32_t *positions = races->positions.data;
  for (size_t at = 0; at < races->count; at++) chosen[at].token = 0;
  for (size_t i = 0; i < contexts; i++) share_out_context(races, positions[i], races->links.data);
  races->scored = 0;
  for (size_t at = 0; at < races->count; at++) {
    if (!chosen[at].token) continue;
    chosen[at].intact = chance_of_no_edit(races, at, key->info.context);
    chosen[races->scored] = chosen[at];
    positions[races->scored++] = (uint32_t)at;
  }
  races->context = key->info.context;
  return FLIPMARK_OK;
}

void fm_races_free(fm_races *races) {
  fm_buffer *buffers[] = {&races->offered, &races->races, &races->positions, &races->scratch,
                          &races->links};
  for (size_t i = 0; i < sizeof buffers / sizeof(fm_buffer *); i++) fm_buffer_free(buffers[i]);
}
