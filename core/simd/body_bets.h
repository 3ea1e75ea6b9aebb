/* One token's effect on every open bet. The lanes share a context, and differ in their secrets. */
#pragma once

#include "simd/body_scores.h"

enum { TABLES_A_RUN = RUN / FM_TABLE_SEATS };

INLINE void take_secrets(const fm_bet_table *tables, size_t seat, streams *lanes) {
  UNROLL for (int i = 0; i < 8; i++) lanes->key[i] =
      load_words(tables[seat / FM_TABLE_SEATS].secrets[i] + seat % FM_TABLE_SEATS);
}

INLINE words starts_at(const fm_bet_table *tables, size_t seat) {
  return load_words(tables[seat / FM_TABLE_SEATS].starts + seat % FM_TABLE_SEATS);
}

INLINE bool any_scores(const fm_bet_round *round, const fm_bet_table *tables, size_t seat) {
  return at_least(only_where(starts_at(tables, seat) >= round->least_start, spread(1)), spread(1));
}

static void score_seats(const fm_scoring *how, const fm_bet_round *round, const fm_bet_table *tables,
                        size_t seats, streams *lanes, double scores[RUN]) {
  const words tokens = (words){0} + (uint32_t)round->ids[round->position];
  race_words run;
  for (size_t seat = 0; seat < seats; seat += LANES) {
    take_secrets(tables, seat, lanes);
    if (how->bits) {
      score_digit_lanes(how, lanes, round->position - starts_at(tables, seat), tokens, scores + seat);
    } else if (any_scores(round, tables, seat)) {
      read_race_words(lanes, tokens, &run, seat);
    } else {
      store_race_words((const wide_words[2]){{tokens, tokens}, {tokens, tokens}}, tokens, &run, seat);
    }
  }
  if (!how->bits) score_words(&run, seats, scores);
}

/* Returns a bit for each seat whose bet ends, and adds what the stakes are now worth. */
INLINE uint32_t settle_table(fm_bet_round round, const double *restrict scores,
                             fm_bet_table *restrict table, double *restrict worth) {
  const double position = round.position, least_start = round.least_start;
  float ends[FM_TABLE_SEATS];
  for (int i = 0; i < FM_TABLE_SEATS; i++) {
    double start = (int32_t)table->starts[i];
    double scored = table->scored[i] += fm_either(start >= least_start, 1, 0);
    double score = table->scores[i] += fm_either(start >= least_start, scores[i], 0);
    double evidence = table->evidence[i] = fm_block_evidence(&round.bets, scored, score);
    table->best_at[i] = fm_either(evidence > table->best[i], position, table->best_at[i]);
    table->best[i] = fm_either(evidence > table->best[i], evidence, table->best[i]);
    worth[i] += table->stakes[i] * evidence;
    bool over = fm_block_is_dropped(evidence, position + 1 - start, scored) | (evidence > FM_MOST_EVIDENCE);
    ends[i] = (float)fm_either(over, 1, 0);
  }
  uint32_t closing = 0;
  UNROLL for (int i = 0; i < FM_TABLE_SEATS; i += LANES) closing |= at_least(load_floats(ends + i), spread(1)) << i;
  return closing;
}

static double play_round(const fm_scoring *how, const fm_bet_round *round, fm_bet_table *tables,
                         size_t count) {
  streams lanes;
  start_streams(how, how->bits ? FM_DIGITS : FM_RACE, &lanes);
  for (uint32_t i = 0; i < how->context && round->position >= how->context; i++)
    lanes.message[2 + i] = (words){0} + (uint32_t)round->ids[round->position - how->context + i];
  double worth[FM_TABLE_SEATS] = {0}, scores[RUN], sum = 0;
  for (size_t first = 0; first < count; first += TABLES_A_RUN) {
    size_t run = MIN(TABLES_A_RUN, count - first);
    score_seats(how, round, tables + first, run * FM_TABLE_SEATS, &lanes, scores);
    for (size_t i = 0; i < run; i++)
      tables[first + i].closing = settle_table(*round, scores + i * FM_TABLE_SEATS, &tables[first + i], worth);
  }
  for (int i = 0; i < FM_TABLE_SEATS; i++) sum += worth[i];
  return sum;
}
