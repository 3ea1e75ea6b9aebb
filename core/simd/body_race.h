/* The pruned race: which tokens of a row enter the field. A mispredicted branch costs as much as
 * reading a group, so the steps here go through lists, and hardly branch. */
#pragma once

#include "simd/body_field.h"

/* A lane holds eight groups' words, so putting their lifts in order is a transposition. Each lift
 * is rounded up, to hold its leader's place in its lowest byte. */
INLINE void store_lifts(const words block[16], float *restrict lifts) {
  float flat[8][LANES];
  UNROLL for (size_t i = 0; i < 8; i++) {
    words rounded = ((words)lifts_of(block[2 * i + 1]) + FM_GROUP) & -(uint32_t)FM_GROUP;
    store_floats(flat[i], (floats)(rounded | block[2 * i] % FM_GROUP));
  }
  for (size_t lane = 0; lane < LANES; lane++) {
    UNROLL for (size_t i = 0; i < 8; i++) lifts[8 * lane + i] = flat[i][lane];
  }
}

static void make_group_noise(const field *all, float *lifts) {
  const fm_row *row = all->race->row;
  for (size_t first = 0; first < row->groups; first += 2 * A_WAY) {
    const words blocks = lane_numbers() + (uint32_t)(first / 8);
    const size_t ways = row->groups - first > A_WAY ? 2 : 1;
    words *out = all->group_blocks + first / A_WAY * 16;
    fm_row_fetch_ahead(row, BYTES_FETCHED_IN_A_HASH);
    if (all->floor > -FLT_MAX && greatest_of(row->tops + first, 2 * A_WAY) < all->floor) {
      memset(out, 0, 32 * sizeof *out);
    } else if (ways == 2) {
      read_two_blocks(&all->noise, (const words[]){blocks, blocks + LANES}, out);
    } else {
      read_blocks(&all->noise, blocks, out);
    }
    for (size_t way = 0; way < ways; way++) store_lifts(out + 16 * way, lifts + first + way * A_WAY);
  }
}

static size_t index_of_peak(const fm_row *row) {
  FOR_EACH_REACHING(group, row->tops, row->groups, row->peak) {
    group_copy copy;
    const float *values = read_group(row, group, &copy);
    FOR_EACH_REACHING(i, values, FM_GROUP, row->peak) return group * FM_GROUP + i;
  }
  return 0;
}

/* The most groups that are read in one round. */
enum { ROUND = 16, RUNS_A_GROUP = FM_GROUP / 64 };

/* A leader needs no word of its own, and in a flat row it rules out nearly all else. */
INLINE void judge_leader(field *all, uint32_t group, float lift) {
  const fm_row *row = all->race->row;
  const uint32_t token = group * FM_GROUP + fm_bits_of_float(lift) % FM_GROUP;
  if (token >= row->count) return;
  const fm_entry leader = {(flipmark_token)token, fm_row_value(row, token)};
  if (leader.value >= least_contender(all, lift)) judge(all, leader, lift, word_of_group(all, group), 0);
}

/* Appends `first` plus the place of each set bit, and may spoil one entry more. There are usually
 * two at most, and then no branch depends on how many. */
INLINE uint32_t *list_bits(uint64_t bits, uint32_t first, uint32_t *to) {
  uint32_t *end = to + __builtin_popcountll(bits);
  do {
    UNROLL for (int i = 0; i < 2; i++, bits &= bits - 1) *to++ = first + (uint32_t)__builtin_ctzll(bits | 1ULL << 63);
  } while (bits);
  return end;
}

INLINE void enter_contenders(field *all, const float *lifts, const uint32_t *groups, size_t count) {
  const fm_row row = *all->race->row;
  uint64_t contenders[ROUND * RUNS_A_GROUP], runs = 0; /* A bit for each run of 64 that has any. */
  for (size_t i = 0, run = 0; i < count; i++) {
    group_copy copy;
    const float *values = read_group(&row, groups[i], &copy), least = least_contender(all, lifts[groups[i]]);
    UNROLL for (size_t first = 0; first < FM_GROUP; first += 64, run++) {
      contenders[run] = which_reach(values + first, least);
      runs |= (uint64_t)(contenders[run] != 0) << run;
    }
  }
  uint32_t tokens[ROUND * FM_GROUP + 1], *end = tokens;
  for (; runs; runs &= runs - 1) {
    const uint32_t run = (uint32_t)__builtin_ctzll(runs);
    end = list_bits(contenders[run], groups[run / RUNS_A_GROUP] * FM_GROUP + run % RUNS_A_GROUP * 64, end);
  }
  for (const uint32_t *token = tokens; token < end; token++)
    enqueue(all, *token, fm_row_value(&row, *token), lifts[*token / FM_GROUP]);
}

/* A group's rank is its bound, made positive, with its number in place of the lowest bits. So a
 * maximum says whose it is. A group that is out has 0. */
typedef struct {
  float *ranks;
  size_t count;
  uint32_t number_bits;
} ranking;

static const float RANK_OFFSET = 8;

INLINE ranking rank_groups(const field *all, const float *lifts, float *restrict ranks) {
  const fm_row *row = all->race->row;
  const size_t count = (row->groups + 2 * ROUND - 1) / (2 * ROUND) * (2 * ROUND);
  const uint32_t number_bits = UINT32_MAX >> __builtin_clz((unsigned)count - 1);
  words numbers = lane_numbers();
  for (size_t i = 0; i < count; i += LANES, numbers += LANES) {
    floats tops = load_floats(row->tops + i);
    floats bounds = level_ceiling(all, tops) + (load_floats(lifts + i) + RANK_OFFSET);
    bounds = only_where(tops >= all->floor, greater(bounds, spread(0)));
    store_floats(ranks + i, (floats)(((words)bounds | number_bits) - numbers));
  }
  return (ranking){ranks, count, number_bits};
}

/* Of the groups with each remainder by ROUND, lists the best if it can reach the bar. That is near
 * enough to best first for the bar to rise early. */
INLINE size_t choose_groups(const ranking *left, float bar, uint32_t groups[ROUND]) {
  size_t found = 0;
  UNROLL for (size_t lane = 0; lane < ROUND; lane += LANES) {
    floats even = {0}, odd = {0};
    for (size_t i = lane; i < left->count; i += 2 * ROUND) {
      even = greater(even, load_floats(left->ranks + i));
      odd = greater(odd, load_floats(left->ranks + i + ROUND));
    }
    const words best = (words)greater(even, odd);
    const unsigned chosen = at_least((floats)(best | left->number_bits), spread(bar + RANK_OFFSET));
    found += store_chosen(groups + found, ~best & left->number_bits, chosen);
  }
  return found;
}

static void race_dense(field *all, fm_race *race) {
  const fm_row *row = race->row;
  float *lifts = race->scratch, *ranks = lifts + fm_padded_groups(row);
  all->group_blocks = (words *)(ranks + fm_padded_groups(row));
  if (!race->prepared) make_group_noise(all, lifts);
  race->prepared = true;
  /* The peak's token sets a first bar, unless a head start is as good as that is likely to be. */
  if (all->best < 0) {
    const size_t peak = index_of_peak(row);
    judge(all, (fm_entry){(flipmark_token)peak, row->peak}, INFINITY, word_of_group(all, peak / FM_GROUP),
          fm_stream_word(&race->noise, FM_OWN_WORDS + peak));
  }

  const ranking left = rank_groups(all, lifts, ranks);
  uint32_t groups[ROUND];
  for (size_t count; (count = choose_groups(&left, all->bar, groups));) {
    for (size_t i = 0; i < count; i++) {
      ranks[groups[i]] = 0;
      judge_leader(all, groups[i], lifts[groups[i]]);
    }
    enter_contenders(all, lifts, groups, count);
  }
}

/* In a list, neighbours share no group, so each entry gets its group's word by itself. */
static void race_entries(field *all, const uint32_t *tokens, const float *values, size_t count) {
  const wide_words group = read_words(&all->noise, load_list(tokens, count) / FM_GROUP);
  const floats lifts = lifts_of(group.high);
  for (size_t lane = 0; lane < count; lane++) {
    const fm_entry entry = {(flipmark_token)tokens[lane], values[lane]};
    const uint64_t word = word_in_lane(&group, lane);
    if (entry.value < least_contender(all, lifts[lane])) continue;
    if (fm_leads(word, entry.token)) {
      judge(all, entry, lifts[lane], word, 0);
    } else {
      all->group_words[all->queued] = word;
      enqueue(all, tokens[lane], entry.value, lifts[lane]);
    }
  }
}

static void race_list(field *all) {
  const fm_row *row = all->race->row;
  uint32_t tokens[LANES];
  float values[LANES];
  size_t count = 0;
  FOR_EACH_REACHING(group, row->tops, row->groups, all->floor) {
    group_copy copy;
    const float *listed = read_group(row, group, &copy);
    FOR_EACH_REACHING(i, listed, FM_GROUP, all->floor) {
      tokens[count] = (uint32_t)fm_row_id(row, group * FM_GROUP + i);
      values[count++] = listed[i];
      if (count == LANES) race_entries(all, tokens, values, LANES);
      count %= LANES;
    }
  }
  if (count) race_entries(all, tokens, values, count);
}

static fm_entry race(fm_race *race, float floor) {
  /* The peak's token scores more than this, whatever its wait. */
  const float hopeless = -4;
  field all;
  all.race = race;
  spread_stream(&race->noise, &all.noise);
  all.peak = race->row->peak;
  all.temperature = (float)race->row->temperature;
  all.floor = floor;
  all.coldness = (float)(1 / race->row->temperature);
  all.lazy_bias = race->green ? race->row->bias : 0;
  all.best = all.bar = hopeless;
  all.winner = (fm_entry){-1, 0};
  all.queued = 0;
  memset(all.tokens, 0, sizeof all.tokens);
  memset(all.values, 0, sizeof all.values);
  if (race->start) {
    memset(all.starters, 0xFF, sizeof all.starters);
    memcpy(all.starters, race->start->tokens, race->start->count * sizeof *all.starters);
    if (race->start->score > hopeless) take_lead(&all, race->start->leader, race->start->score);
  }
  if (race->row->ids) {
    race_list(&all);
  } else {
    race_dense(&all, race);
  }
  if (all.queued) judge_queued(&all);
  race->score = all.best;
  return all.winner;
}
