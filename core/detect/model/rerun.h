/* The test for when the model is the writer and has its prompt: it runs each race again.
 *
 * A marked unit then wins nearly every time, and without the key it wins only as often as the model
 * would have chosen it. So each race is a fair bet, and by Ville's inequality p is 1 over the
 * greatest wealth. The temperature is unknown, so the stake is spread over many. */
#pragma once

#include "detect/model/races.h"

enum { FM_TEMPERATURES = 37 };

typedef struct {
  bool permute_and_flip;
  uint32_t warm_up_end; /* In tokens. */
  float floor;          /* The writer may have cut off logits that were further below the best. */
  size_t count;         /* Of the temperatures that are still in play. */
  struct {
    double sharpness, share; /* 1 over the temperature, and its share of the wealth. */
  } stakes[FM_TEMPERATURES];
  double ln_wealth, ln_greatest;
} fm_rerun;

/* It looks at no wait, so one start may be copied for every key of the rule. */
void fm_rerun_start(fm_rerun *rerun, const flipmark_reading *reading, bool permute_and_flip);
bool fm_rerun_is_ruined(const fm_rerun *rerun);
/* `waits` holds the unit's, and then those of its keyed rivals, each at 1 + its place. */
void fm_rerun_race(fm_rerun *rerun, const fm_contest *race, const fm_shortlist *list,
                   const double waits[2 + FM_RIVALS]);
