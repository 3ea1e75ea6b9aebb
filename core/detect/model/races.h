/* The draws that made a text, as a model tells them. No key is involved. No two races share a wait,
 * so without the key they are independent, whatever the model said. */
#pragma once

#include "detect/model/reading.h"
#include "key/key.h"

/* The place of a made-up rival, for a race that has no other with a wait. */
enum { FM_STAND_IN = FM_RIVALS };

typedef struct {
  uint32_t token; /* Whose shortlist this race has. 0: no token's race decided the unit. */
  flipmark_token rivals[FM_RIVALS + 1]; /* Tokens or stems, in the shortlist's order. */
  uint16_t keyed; /* Bit i: rival i ran on its wait. The others' noise cannot be known. */
  float trust;    /* The chance that the unit ran on its wait. */
  float intact;   /* The chance that no edit has touched it or its context. */
  float earlier;  /* The sum of the unit's chances in the races that it lost in this context. */
} fm_contest;

static inline bool fm_is_keyed(const fm_contest *race, size_t rival) {
  return race->keyed >> rival & 1;
}

/* Start with zeros. */
typedef struct {
  const flipmark_reading *reading;
  const flipmark_token *units;
  size_t count;
  bool of_words;
  fm_buffer offered; /* An fm_contest for each unit, before the waits are shared out. */

  uint32_t context; /* That the rest is for. 0: none yet. */
  size_t scored;
  fm_buffer races, positions; /* Of the units that are scored, in order. */
  fm_buffer scratch, links;
} fm_races;

flipmark_status fm_races_of_tokens(fm_races *races, const flipmark_reading *reading);
/* The words' ids are borrowed. */
flipmark_status fm_races_of_words(fm_races *races, const flipmark_reading *reading,
                                  const flipmark_vocabulary *spellings, const flipmark_token *words,
                                  size_t count);
/* Gives each wait to one race at most. */
flipmark_status fm_races_share_out(fm_races *races, const flipmark_key *key);
void fm_races_free(fm_races *races);
