/* At each position the gambler moves a share 1/n of all wealth to the seeds that end there. A stake
 * is multiplied by its block's evidence until it is dropped, and then lies idle. That makes wealth
 * a martingale for any text made without the key, and Ville's inequality gives the p-value.
 *
 * The loss of 1/n a step is the same for every stake, so it is kept apart, in logs. */
#include "detect/seeded.h"
#include "detect/costs.h"

#include <math.h>

/* Wealth is rescaled at this, to fit in a double. */
static const double MOST_WEALTH = 1e50;

typedef struct {
  const fm_seeded_text *text;
  fm_scoring how;
  fm_buffer *tables;
  size_t open; /* The bets fill this many seats, from the first. */
  double idle;

  fm_blocks *blocks;
  double greatest; /* The evidence of the strongest of them. */
} gambler;

static size_t table_count(size_t seats) { return (seats + FM_TABLE_SEATS - 1) / FM_TABLE_SEATS; }

static fm_bet_table *table_of(const gambler *all, size_t seat) {
  return (fm_bet_table *)all->tables->data + seat / FM_TABLE_SEATS;
}

static void open_bet(gambler *all, const fm_secret *secret, size_t start, size_t seed,
                     double stake) {
  fm_bet_table *table = table_of(all, all->open);
  size_t i = all->open++ % FM_TABLE_SEATS;
  if (!i) memset(table, 0, sizeof *table);
  for (int word = 0; word < 8; word++) table->secrets[word][i] = secret->words[word];
  table->starts[i] = (uint32_t)start;
  table->seed_lengths[i] = fm_seed_lengths[seed];
  table->stakes[i] = stake;
  table->scored[i] = table->scores[i] = 0;
  table->best[i] = 1;
}

static flipmark_status note_block(gambler *all, const fm_bet_table *table, size_t i) {
  double evidence = table->best[i];
  if (evidence < FM_NOTABLE_EVIDENCE && evidence <= all->greatest) return FLIPMARK_OK;
  all->greatest = MAX(all->greatest, evidence);
  fm_blocks *blocks = all->blocks;
  TRY(fm_buffer_grow(&blocks->buffer, (blocks->count + 1) * sizeof(fm_block)));
  fm_block *block = (fm_block *)blocks->buffer.data + blocks->count++;
  *block = (fm_block){
      {{0}}, table->seed_lengths[i], table->starts[i], (uint32_t)table->best_at[i] + 1, evidence};
  for (int word = 0; word < 8; word++) block->secret.words[word] = table->secrets[word][i];
  return FLIPMARK_OK;
}

/* The last bet takes its seat. */
static flipmark_status close_bet(gambler *all, size_t seat) {
  fm_bet_table *table = table_of(all, seat), *last = table_of(all, --all->open);
  size_t i = seat % FM_TABLE_SEATS, from = all->open % FM_TABLE_SEATS;
  all->idle += table->stakes[i] * table->evidence[i];
  TRY(note_block(all, table, i));
  for (int word = 0; word < 8; word++) table->secrets[word][i] = last->secrets[word][from];
  table->starts[i] = last->starts[from];
  table->seed_lengths[i] = last->seed_lengths[from];
  table->stakes[i] = last->stakes[from];
  table->scored[i] = last->scored[from];
  table->scores[i] = last->scores[from];
  table->best[i] = last->best[from];
  table->best_at[i] = last->best_at[from];
  last->stakes[from] = 0;
  return FLIPMARK_OK;
}

/* From the last seat back, so that the bet that moves is one that stays open. */
static flipmark_status close_ended_bets(gambler *all) {
  for (size_t first = table_count(all->open) * FM_TABLE_SEATS; first;) {
    first -= FM_TABLE_SEATS;
    for (uint32_t left = table_of(all, first)->closing, i; left; left ^= 1U << i) {
      i = 31 - (uint32_t)__builtin_clz(left);
      if (first + i < all->open) TRY(close_bet(all, first + i));
    }
  }
  return FLIPMARK_OK;
}

static void rescale(gambler *all, double factor) {
  all->idle *= factor;
  for (size_t seat = 0; seat < all->open; seat++)
    table_of(all, seat)->stakes[seat % FM_TABLE_SEATS] *= factor;
}

static flipmark_status gamble(gambler *all, double *ln_p) {
  const fm_seeded_text *text = all->text;
  fm_secret keys[FM_SEED_BATCH][FM_SEED_COUNT];
  fm_bet_round round = {text->ids, FM_SEED_RUN, 0, fm_bets_of(text->key)};
  double wealth = 1, ln_scale = 0;
  for (*ln_p = 0; round.position < text->count; round.position++) {
    size_t start = round.position, lane = (start - FM_SEED_RUN) % FM_SEED_BATCH;
    if (!lane) text->backend->seed_keys(&text->key->secret, text->ids, text->count, start, keys);
    TRY(fm_buffer_grow(all->tables, table_count(all->open + FM_SEED_COUNT) * sizeof(fm_bet_table)));
    ln_scale += log1p(-1 / (double)text->count);
    double stake = wealth / (FM_SEED_COUNT * (double)(text->count - 1));
    for (size_t seed = 0; seed < FM_SEED_COUNT; seed++) {
      if (seed < text->repeated_seeds[start] || fm_seed_lengths[seed] > start) {
        all->idle += stake;
      } else {
        open_bet(all, &keys[lane][seed], start, seed, stake);
      }
    }
    round.least_start = fm_least_start_to_score(text, start);
    wealth = all->idle + text->backend->play_round(&all->how, &round, all->tables->data,
                                                   table_count(all->open));
    TRY(close_ended_bets(all));
    TRY(fm_progress_add(text->progress, fm_seeded_cost(text->key)));
    *ln_p = MIN(*ln_p, -ln_scale - log(wealth));
    if (wealth < MOST_WEALTH) continue;
    rescale(all, 1 / wealth);
    ln_scale += log(wealth);
    wealth = 1;
  }
  while (all->open) TRY(close_bet(all, all->open - 1));
  return FLIPMARK_OK;
}

flipmark_status fm_test_seeded(const fm_seeded_text *text, fm_buffer *scratch, fm_blocks *blocks,
                               double *ln_p) {
  blocks->count = 0;
  gambler all = {
      text,         fm_scoring_of(text->key, text->variant), scratch, .idle = 1, .blocks = blocks,
      .greatest = 1};
  return gamble(&all, ln_p);
}
