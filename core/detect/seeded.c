/* At each position the gambler moves a share 1/n of all wealth to the seeds that end there. A stake
 * is multiplied by its block's evidence until it is dropped, and then lies idle. That makes wealth
 * a martingale for any text made without the key, and Ville's inequality gives the p-value.
 *
 * The loss of 1/n a step is the same for every stake, so it is kept apart, in logs. */
#include "detect/seeded.h"
#include "detect/costs.h"

#include <math.h>
#include <stdlib.h>

enum { BATCH = 64, HANDOVER = 16 };

/* Wealth is rescaled at this, to fit in a double. */
static const double MOST_WEALTH = 1e50;
/* A block that starts where a span ends needs only this much to lengthen it. */
static const double SEQUEL_EVIDENCE = 1000;

fm_bets fm_bets_of(const flipmark_key *key) {
  fm_law law = fm_law_of(key);
  fm_bets bets;
  for (int i = 0; i < FM_BET_COUNT; i++)
    bets.tilts[i] = law.tilt(&law, law.mean + key->scheme->least_excess * (1 << i));
  return bets;
}

typedef struct {
  fm_secret secret;
  uint32_t seed_length, start;
  uint32_t end; /* Its evidence is greatest after the token before this. */
  double evidence;
} block;

typedef struct {
  const fm_seeded_text *text;
  fm_scoring how;
  fm_buffer *tables;
  size_t open; /* The bets fill this many seats, from the first. */
  double idle;

  const fm_report *report;
  fm_buffer strong; /* The blocks that a report may want. */
  size_t strong_count;
  block strongest;
} gambler;

/* A block scores a pair only the first time that it meets it. */
static uint32_t least_start_to_score(const gambler *all, size_t position) {
  if (position < all->how.context) return INT32_MAX;
  return all->text->earlier ? all->text->earlier[position] + 1 : 0; /* FM_NEVER + 1 wraps to 0. */
}

/* By the union bound over every seed. */
static double ln_p_alone(const gambler *all, double evidence) {
  return log(FM_SEED_COUNT * (double)all->text->count / evidence);
}

/* ---- The open bets ---- */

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
  bool is_strong =
      evidence >= SEQUEL_EVIDENCE ||
      (evidence >= FM_SEED_COUNT && ln_p_alone(all, evidence) <= all->report->most_ln_p);
  if (!is_strong && evidence <= all->strongest.evidence) return FLIPMARK_OK;
  block bet = {
      {{0}}, table->seed_lengths[i], table->starts[i], (uint32_t)table->best_at[i] + 1, evidence};
  for (int word = 0; word < 8; word++) bet.secret.words[word] = table->secrets[word][i];
  if (evidence > all->strongest.evidence) all->strongest = bet;
  if (!is_strong) return FLIPMARK_OK;
  TRY(fm_buffer_grow(&all->strong, (all->strong_count + 1) * sizeof bet));
  ((block *)all->strong.data)[all->strong_count++] = bet;
  return FLIPMARK_OK;
}

/* The last bet takes its seat. */
static flipmark_status close_bet(gambler *all, size_t seat) {
  fm_bet_table *table = table_of(all, seat), *last = table_of(all, --all->open);
  size_t i = seat % FM_TABLE_SEATS, from = all->open % FM_TABLE_SEATS;
  all->idle += table->stakes[i] * table->evidence[i];
  if (all->report) TRY(note_block(all, table, i));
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
    round.least_start = least_start_to_score(all, start);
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
  while (all->report && all->open) TRY(close_bet(all, all->open - 1));
  return FLIPMARK_OK;
}

/* ---- Spans ---- */

static void note_evidence(const gambler *all, const block *bet, flipmark_evidence *evidence) {
  const fm_seeded_text *text = all->text;
  fm_law law = fm_law_of(text->key);
  fm_scoring how = all->how;
  how.secret = &bet->secret;
  how.block_start = bet->start;
  for (uint32_t at = bet->start; at < bet->end;) {
    uint32_t positions[BATCH], count = 0;
    double scores[BATCH];
    for (; count < BATCH && at < bet->end; at++)
      if (least_start_to_score(all, at) <= bet->start) positions[count++] = at;
    text->key->scheme->scorer(text->backend)(&how, text->ids, positions, count, scores);
    for (size_t i = 0; i < count; i++) fm_note_evidence(&law, scores[i], &evidence[positions[i]]);
  }
}

static flipmark_status report_block(const gambler *all, const block *bet) {
  if (all->report->evidence) note_evidence(all, bet, all->report->evidence);
  fm_stretch span = {bet->start - bet->seed_length, bet->end, ln_p_alone(all, bet->evidence)};
  return fm_stretches_join(all->report->spans, span);
}

static bool is_worth_reporting(const gambler *all, const block *bet) {
  const fm_stretches *spans = all->report->spans;
  if (ln_p_alone(all, bet->evidence) <= all->report->most_ln_p) return true;
  size_t end = spans->count ? fm_stretches_at(spans, spans->count - 1)->end : 0;
  return bet->start <= end && end <= bet->start + HANDOVER;
}

static int by_start(const void *left, const void *right) {
  const block *a = left, *b = right;
  if (a->start != b->start) return a->start < b->start ? -1 : 1;
  return a->seed_length < b->seed_length ? -1 : 1;
}

static flipmark_status report_blocks(const gambler *all) {
  block *strong = all->strong.data;
  if (all->strong_count) qsort(strong, all->strong_count, sizeof *strong, by_start);
  for (size_t i = 0; i < all->strong_count; i++)
    if (is_worth_reporting(all, &strong[i])) TRY(report_block(all, &strong[i]));
  if (all->report->spans->count || !all->strongest.end) return FLIPMARK_OK;
  return report_block(all, &all->strongest);
}

flipmark_status fm_test_seeded(const fm_seeded_text *text, uint32_t variant, fm_buffer *scratch,
                               const fm_report *report, double *ln_p) {
  gambler all = {text,
                 fm_scoring_of(text->key, variant),
                 scratch,
                 .idle = 1,
                 .report = report,
                 .strongest.evidence = 1};
  flipmark_status status = gamble(&all, ln_p);
  if (!status && report) status = report_blocks(&all);
  fm_buffer_free(&all.strong);
  return status;
}
