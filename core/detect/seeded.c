/* At each position the gambler moves a share 1/n of all wealth to the seeds that end there. A stake
 * is multiplied by its block's evidence until it is dropped, and then lies idle. That makes wealth
 * a martingale for any text made without the key, and Ville's inequality gives the p-value.
 *
 * Only the richest stake is counted, among the seeds that pass the sieve. Understating wealth only
 * raises p. The loss of 1/n a step is the same for every stake, so it is kept apart. */
#include "detect/seeded.h"
#include "detect/costs.h"
#include "detect/sieve.h"

#include <stdlib.h>

enum { BATCH = 16 };

typedef struct {
  const fm_seeded_text *text;
  fm_bets bets;
  double *ln_wealth; /* Before each position, and after the last. */
} gambler;

/* Every block that starts earlier has been played. */
static flipmark_status play_block(const gambler *all, fm_block *block) {
  const fm_seeded_text *text = all->text;
  const double ln_price = fm_ln_seed_price(text, block->start),
               ln_stake = all->ln_wealth[block->start] - ln_price;
  const double least_of_use = MIN(ln_price, FM_NOTABLE_EVIDENCE);
  double scored = 0, score = 0;
  for (uint32_t first = block->start; first < text->count; first += BATCH) {
    const uint32_t end = (uint32_t)MIN(first + BATCH, text->count);
    uint32_t positions[BATCH];
    double scores[BATCH];
    size_t count = 0, used = 0;
    for (uint32_t at = first; at < end; at++)
      if (fm_least_start_to_score(text, at) <= block->start) positions[count++] = at;
    fm_score_block(text, block, positions, count, scores);
    TRY(fm_progress_add(text->progress, BATCH * FM_SCORE_COST));
    for (uint32_t after = first + 1; after <= end; after++) {
      if (used < count && positions[used] < after) scored++, score += scores[used++];
      double gain = fm_greatest_gain(&all->bets, scored, score);
      /* By then the mildest bet is nearly all of the evidence. */
      if (fm_block_is_dropped(gain - M_LN2, after - block->start, scored)) return FLIPMARK_OK;
      if (gain <= least_of_use) continue;
      double evidence = fm_block_evidence(&all->bets, scored, score);
      all->ln_wealth[after] = MAX(all->ln_wealth[after], ln_stake + evidence);
      if (evidence <= block->evidence) continue;
      block->evidence = evidence;
      block->end = after;
    }
  }
  return FLIPMARK_OK;
}

static int by_start(const void *left, const void *right) {
  const fm_block *a = left, *b = right;
  if (a->start != b->start) return a->start < b->start ? -1 : 1;
  return a->seed_length < b->seed_length ? -1 : 1;
}

flipmark_status fm_test_seeded(const fm_seeded_text *text, fm_buffer *scratch, fm_blocks *blocks,
                               double *ln_p) {
  TRY(fm_sieve_seeds(text, scratch, blocks));
  TRY(fm_buffer_reserve(scratch, (text->count + 1) * sizeof(double)));
  const gambler all = {text, fm_bets_of(text->key),
                       memset(scratch->data, 0, (text->count + 1) * sizeof(double))};
  fm_block *list = blocks->buffer.data;
  size_t kept = 0;
  if (blocks->count) qsort(list, blocks->count, sizeof *list, by_start);
  for (size_t i = 0; i < blocks->count; i++) {
    TRY(play_block(&all, &list[i]));
    if (list[i].end) list[kept++] = list[i];
  }
  blocks->count = kept;

  *ln_p = 0;
  for (size_t at = FM_SEED_RUN + 1; at <= text->count; at++)
    if (all.ln_wealth[at] > 0)
      *ln_p = MIN(*ln_p, -all.ln_wealth[at] -
                             (double)(at - FM_SEED_RUN) * log1p(-1 / (double)text->count));
  return FLIPMARK_OK;
}
