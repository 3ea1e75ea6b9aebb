/* The pruned race. A score is a token's level plus a bonus from its wait. Cheap upper bounds in
 * float rule out nearly every token; the few that are left are scored in double, as a full scan
 * would score them, so the winner is the full scan's. */
#pragma once

#include "simd/body_rows.h"

/* Covers rounding in the bounds, and their taking r = 1 - e^-wait to be a sum of its parts. */
static const float SLACK = 0.02F;

/* Groups are visited in bands of their bound, best first, so that the bar rises early. */
static const float BAND = 1.5F;

enum { BATCH = 2 * LANES, A_WAY = 8 * LANES /* Groups whose words one compression gives. */ };

typedef struct {
  fm_race *race;
  streams noise, green;
  float floor, coldness, lazy_bias;

  double best;
  float bar; /* `best`, less the slack. */
  fm_entry winner;

  /* Tokens that wait for their own words. */
  size_t queued;
  uint32_t tokens[BATCH + FM_GROUP];
  float values[BATCH + FM_GROUP], least_waits[BATCH + FM_GROUP];
  uint64_t group_words[BATCH + FM_GROUP];
} field;

typedef struct {
  uint32_t *low, *high; /* The low halves, seldom needed, stay in the order that they come in. */
  float *least_waits;   /* A lower bound of each wait in the group. */
  float *lifts;         /* An upper bound of each bonus. */
  float *bounds;        /* An upper bound of each score. */
} group_noise;

INLINE floats or_nothing(ints kept, floats bounds) {
  return (floats)pick(kept, (words)bounds, (words)spread(-INFINITY));
}

INLINE floats uniform_floor(words high) {
  return __builtin_convertvector((ints)(high >> 8), floats) * 0x1p-24F;
}

/* An upper bound of -ln x: a float's bits are its logarithm, drawn as chords below the curve. For 0
 * it gives 88, which no bonus reaches. */
INLINE floats bonus_ceiling(floats x) {
  return __builtin_convertvector(0x3F800000 - (ints)x, floats) * (float)(M_LN2 * 0x1p-23);
}

INLINE floats least_wait_floor(words high) {
  floats u = uniform_floor(high);
  return u * (1 + u * (0.5F + u * 0.333F)) * (1.0F / FM_GROUP);
}

INLINE floats level_of(const field *all, floats values) {
  return (values - all->race->row->peak) * all->coldness;
}

INLINE void take_lead(field *all, fm_entry entry, double score) {
  all->best = score;
  all->bar = (float)(score - SLACK - 1e-6 * fabs(score));
  all->winner = entry;
}

/* The entry's value has any bias in it. */
static void judge(field *all, fm_entry entry, uint64_t group_word, uint64_t own_word) {
  double wait = fm_wait(entry.token, group_word, own_word);
  double score = fm_row_level(all->race->row, entry.value) -
                 log(all->race->permute_and_flip ? -expm1(-wait) : wait);
  if (score < all->best || (score == all->best && entry.token > all->winner.token)) return;
  const fm_head_start *start = all->race->start;
  for (size_t i = 0; start && i < start->count; i++)
    if (start->tokens[i] == entry.token) return;
  take_lead(all, entry, score);
}

static void judge_alone(field *all, fm_entry entry, uint64_t group_word, uint64_t own_word) {
  const fm_race *race = all->race;
  if (race->green && fm_is_green(race->green, entry.token, race->green_limit))
    entry.value += all->lazy_bias;
  judge(all, entry, group_word, own_word);
}

/* Judges those of `count` queued tokens that their own words leave a chance, the likeliest first.
 */
INLINE void judge_hashed(field *all, size_t first, size_t count, const wide_words *own) {
  floats lifts = bonus_ceiling(load_floats(all->least_waits + first) + uniform_floor(own->high));
  floats values = or_nothing((ints)lane_numbers() < (int)count, load_floats(all->values + first));
  if (!at_least(level_of(all, values + all->lazy_bias) + lifts, spread(all->bar))) return;
  if (all->race->green) {
    ints green = are_green(&all->green, load_words(all->tokens + first), all->race->green_limit);
    values += only_where(green, spread(all->lazy_bias));
  }
  for (floats bounds = level_of(all, values) + lifts; at_least(bounds, spread(all->bar));) {
    unsigned lane = (unsigned)__builtin_ctz(at_least(bounds, spread(greatest(bounds))));
    fm_entry entry = {(flipmark_token)all->tokens[first + lane], values[lane]};
    judge(all, entry, all->group_words[first + lane], word_in_lane(own, lane));
    bounds = or_nothing(lane_numbers() != lane, bounds);
  }
}

/* Takes a batch off the end of the queue, or all that there is. */
static void judge_queued(field *all) {
  size_t count = MIN(all->queued, BATCH), first = all->queued -= count;
  wide_words own[2];
  words indices = load_words(all->tokens + first) + FM_OWN_WORDS;
  if (count > LANES) {
    read_two_words(&all->noise, indices, load_words(all->tokens + first + LANES) + FM_OWN_WORDS,
                   own);
    judge_hashed(all, first + LANES, count - LANES, &own[1]);
  } else {
    own[0] = read_words(&all->noise, indices);
  }
  judge_hashed(all, first, count, &own[0]);
}

INLINE void enqueue(field *all, size_t at, fm_entry entry, uint64_t group_word, float least_wait) {
  all->tokens[at] = (uint32_t)entry.token;
  all->values[at] = entry.value;
  all->group_words[at] = group_word;
  all->least_waits[at] = least_wait;
}

/* The least value that can reach the bar with a bonus of `lift`. */
INLINE float least_contender(const field *all, float lift) {
  const fm_row *row = all->race->row;
  double least = row->peak + row->temperature * (all->bar - lift);
  if (all->race->green) least -= all->lazy_bias + 0x1p-22 * fabs(least);
  return (float)MAX(least, all->floor);
}

INLINE uint64_t word_of_group(const group_noise *groups, size_t group) {
  size_t way = group / A_WAY * A_WAY;
  return groups->low[way + group % 8 * LANES + group % A_WAY / 8] | (uint64_t)groups->high[group]
                                                                        << 32;
}

INLINE void scan_group(field *all, const group_noise *groups, size_t group) {
  group_copy copy;
  const float *values = read_group(all->race->row, group, &copy);
  const uint64_t word = word_of_group(groups, group);
  const flipmark_token first = (flipmark_token)(group * FM_GROUP);
  const float lift = groups->lifts[group], least_wait = groups->least_waits[group];
  float least = least_contender(all, lift);
  /* The leader needs no hash. The queue's bound does not hold for it, so it is judged here. */
  fm_entry leader = {first + (flipmark_token)(word % FM_GROUP), values[word % FM_GROUP]};
  if (leader.value >= least) {
    judge_alone(all, leader, word, 0);
    least = least_contender(all, lift);
  }
  /* Usually one token is left, and a branch on which quarter holds it would be mispredicted. */
  uint8_t places[FM_GROUP + 1];
  size_t count = 0;
  UNROLL for (size_t quarter = 0; quarter < FM_GROUP; quarter += 64) {
    uint64_t bits = which_reach(values + quarter, least);
    do {
      places[count] = (uint8_t)(quarter + (size_t)__builtin_ctzll(bits | 1ULL << 63));
      count += bits != 0;
    } while (bits &= bits - 1);
  }
  for (size_t i = 0; i < count; i++)
    enqueue(all, all->queued + i, (fm_entry){first + places[i], values[places[i]]}, word, least_wait);
  all->queued += count;
  while (all->queued >= BATCH) judge_queued(all);
}

/* A lane holds eight groups' words, so putting them in order is a transposition. */
INLINE void store_words(const words block[16], uint32_t *restrict low, uint32_t *restrict high) {
  uint32_t flat[8][LANES];
  UNROLL for (size_t i = 0; i < 8; i++) {
    store_floats(low + i * LANES, (floats)block[2 * i]);
    store_floats(flat[i], (floats)block[2 * i + 1]);
  }
  for (size_t lane = 0; lane < LANES; lane++) {
    UNROLL for (size_t i = 0; i < 8; i++) high[8 * lane + i] = flat[i][lane];
  }
}

static void make_group_noise(const field *all, const group_noise *groups) {
  const fm_row *row = all->race->row;
  for (size_t first = 0; first < row->groups; first += 2 * A_WAY) {
    const words blocks = lane_numbers() + (uint32_t)(first / 8);
    const size_t ways = row->groups - first > A_WAY ? 2 : 1;
    words out[32];
    if (greatest_of(row->tops + first, 2 * A_WAY) < all->floor) {
      memset(out, 0, sizeof out);
    } else if (ways == 2) {
      read_two_blocks(&all->noise, (const words[]){blocks, blocks + LANES}, out);
    } else {
      read_blocks(&all->noise, blocks, out);
    }
    for (size_t way = 0, at = first; way < ways; way++, at += A_WAY)
      store_words(out + 16 * way, groups->low + at, groups->high + at);
    for (size_t i = first; i < first + ways * A_WAY; i += LANES) {
      floats least_waits = least_wait_floor(load_words(groups->high + i));
      store_floats(groups->least_waits + i, least_waits);
      store_floats(groups->lifts + i, bonus_ceiling(least_waits));
    }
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

static void race_dense(field *all) {
  fm_race *race = all->race;
  const fm_row *row = race->row;
  size_t padded = (row->groups + FM_GROUP_PADDING - 1) / FM_GROUP_PADDING * FM_GROUP_PADDING;
  uint32_t *integers = race->scratch;
  float *reals = (float *)(integers + 2 * padded);
  const group_noise groups = {integers, integers + padded, reals, reals + padded, reals + 2 * padded};
  if (!race->prepared) make_group_noise(all, &groups);
  race->prepared = true;

  size_t peak = index_of_peak(row);
  judge_alone(all, (fm_entry){(flipmark_token)peak, row->peak}, word_of_group(&groups, peak / FM_GROUP),
        fm_stream_word(&race->noise, FM_OWN_WORDS + peak));

  size_t i = 0;
  for (; i < row->groups; i += LANES) {
    floats tops = load_floats(row->tops + i);
    floats bounds = level_of(all, tops + all->lazy_bias) + load_floats(groups.lifts + i);
    store_floats(groups.bounds + i, or_nothing(tops >= all->floor, bounds));
  }
  for (; i % 64; i++) groups.bounds[i] = -INFINITY;

  for (float most, band = BAND; (most = greatest_of(groups.bounds, row->groups)) >= all->bar; band *= 1.25F) {
    FOR_EACH_REACHING(group, groups.bounds, row->groups, MAX(most - band, all->bar)) {
      scan_group(all, &groups, group);
      groups.bounds[group] = -INFINITY;
    }
  }
}

/* In a list, neighbours share no group, so each entry gets its group's word by itself. */
static void race_entries(field *all, const uint32_t *tokens, const float *values, size_t count) {
  wide_words group = read_words(&all->noise, load_list(tokens, count) / FM_GROUP);
  floats least_waits = least_wait_floor(group.high), lifts = bonus_ceiling(least_waits);
  for (size_t lane = 0; lane < count; lane++) {
    fm_entry entry = {(flipmark_token)tokens[lane], values[lane]};
    uint64_t word = word_in_lane(&group, lane);
    if (entry.value < least_contender(all, lifts[lane])) continue;
    if (fm_leads(word, entry.token)) {
      judge_alone(all, entry, word, 0);
    } else {
      enqueue(all, all->queued++, entry, word, least_waits[lane]);
    }
  }
  if (all->queued >= BATCH) judge_queued(all);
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
  if (race->green) spread_stream(race->green, &all.green);
  all.floor = floor;
  all.coldness = (float)(1 / race->row->temperature);
  all.lazy_bias = race->green ? race->row->bias : 0;
  all.best = all.bar = hopeless;
  all.winner = (fm_entry){0, 0};
  all.queued = 0;
  for (size_t lane = 0; lane < BATCH; lane++) enqueue(&all, lane, all.winner, 0, 0);
  if (race->start && race->start->score > hopeless) take_lead(&all, race->start->leader, race->start->score);
  if (race->row->ids) {
    race_list(&all);
  } else {
    race_dense(&all);
  }
  if (all.queued) judge_queued(&all);
  race->score = all.best;
  return all.winner;
}
