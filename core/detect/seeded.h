/* The test of seeded blocks: a gambler bets on every seed, and p is 1 over the greatest wealth. */
#pragma once

#include "detect/progress.h"
#include "detect/report.h"
#include "key/key.h"
#include "stats/windows.h"

fm_bets fm_bets_of(const flipmark_key *key);

typedef struct {
  const fm_backend *backend;
  const flipmark_key *key;
  const flipmark_token *ids;
  size_t count;
  const uint32_t *earlier;       /* The last position with the same pair. NULL: score them all. */
  const uint8_t *repeated_seeds; /* How many of the seeds before each position came earlier. */
  fm_progress *progress;
} fm_seeded_text;

/* `report` may be NULL. */
flipmark_status fm_test_seeded(const fm_seeded_text *text, uint32_t variant, fm_buffer *scratch,
                               const fm_report *report, double *ln_p);
