/* What a model makes of a text: at each position, the token's likeliest rivals. No key is involved,
 * so one reading serves every key, and no model can bias a test. */
#pragma once

#include "detect/progress.h"
#include "logits/row.h"

enum { FM_RIVALS = 15 };

/* The model is read at a temperature of 1 / this. Power hardly changes from 1 to 1.6. */
#define FM_SHARPNESS 1.3F

typedef struct {
  flipmark_token rivals[FM_RIVALS]; /* The likeliest first. */
  float gaps[FM_RIVALS];            /* A rival's logit less the greatest rival's. */
  float own_gap;
  uint32_t count;
} fm_shortlist;

struct flipmark_reading {
  fm_workspace work;
  fm_progress *progress;
  const flipmark_token *ids;
  size_t count;
  size_t next, end;        /* The positions whose logits are awaited. */
  flipmark_status failure; /* The first, in case the model ignores it. */
  fm_buffer shortlists;
};

/* Position 0 gets no rival. */
flipmark_status fm_read_text(flipmark_reading *reading, const flipmark_model *model,
                             const flipmark_token *ids, size_t count);
void fm_reading_free(flipmark_reading *reading);
/* Softmax's chance, among the token and its rivals, of the one with this gap. */
double fm_chance_of(const fm_shortlist *list, float gap);

static inline const fm_shortlist *fm_shortlist_at(const flipmark_reading *reading,
                                                  size_t position) {
  return (const fm_shortlist *)reading->shortlists.data + position;
}
