/* The pruned race. Bounds in float rule out nearly every token, and the few that are left are
 * scored in double, as the CPU scores them. */
#pragma once

#include "cut.cuh"

/* Covers rounding in the bounds. No contender's level or bonus is 50 or more from 0. */
#define SLACK 0.01F

struct Race {
  const Stream *noise;
  bool permute_and_flip;
  float ceiling; /* Greater values do not run. */
};

struct Entry {
  double score;
  int token;
  float value;
};

DEVICE Entry better(Entry a, Entry b) {
  return a.score > b.score || (a.score == b.score && a.token < b.token) ? a : b;
}

DEVICE double exponential(u64 word) { return -log(1 - ((double)(word >> 12) + 0.5) * 0x1p-52); }

/* From the word's top 24 bits: a lower bound, or with `upward` an upper one. */
DEVICE float exponential_bound(u64 word, bool upward) {
  return -log1pf(-(float)((u32)(word >> 40) + upward) * 0x1p-24F);
}

DEVICE float rough_bonus(const Race &race, float wait) {
  return -logf(race.permute_and_flip ? -expm1f(-wait) : wait);
}

DEVICE_CALL double exact_bonus(u64 group_word, u64 own_word, bool leads, bool permute_and_flip) {
  const double wait = exponential(group_word) / GROUP + (leads ? 0 : exponential(own_word));
  return -log(permute_and_flip ? -expm1(-wait) : wait);
}

DEVICE void make_group_words(const Row &row, const Race &race) {
  for (int first = 8 * thread(); first < row.groups; first += 8 * THREADS) {
    const Output out = read_stream(*race.noise, first / 8);
  UNROLL for (int i = 0; i < 8; i++) {
      if (first + i < row.groups) row.words[first + i] = out.word(i);
    }
  }
  __syncthreads();
}

/* A score that some token from `floor` up is sure to beat. Leaders need no words of their own. */
DEVICE float leaders_bar(const Row &row, const Race &race, float floor) {
  float bar = -4; /* The peak's token scores more than this, whatever its wait. */
  for (int group = thread(); group < row.groups; group += THREADS) {
    const u64 word = row.words[group];
    const float value = read_value(row, group * GROUP + (int)(word % GROUP));
    const float bonus = rough_bonus(race, exponential_bound(word, true) / GROUP);
    if (value >= floor && value <= race.ceiling) bar = fmaxf(bar, rough_level_of(row, value) + bonus - SLACK);
  }
  return over_block(bar, Greater());
}

/* The best token from `floor` up, if it reaches the bar. A lane's eight words are one output. */
DEVICE_CALL Entry best_reaching(const Row &row, const Race race, float floor, float bar) {
  Entry best = {-INFINITE, row.count, 0};
  const auto can_reach = [&](float value, float bonus) {
    return value >= floor && value <= race.ceiling && rough_level_of(row, value) + bonus >= bar;
  };
  const auto least_wait_of = [&](int group) { return exponential_bound(row.words[group], false) / GROUP; };
  const auto has_a_chance = [&](int group) {
    return can_reach(fminf(row.tops[group], race.ceiling), rough_bonus(race, least_wait_of(group)));
  };
  for_each_group(row, has_a_chance, [&](int group) {
    const u64 word = row.words[group];
    const float least_wait = least_wait_of(group), lift = rough_bonus(race, least_wait);
    const int first = first_of_lane(group);
    const Eight eight = read_eight(row, first);
    bool any = false;
    UNROLL for (float value : eight.at) any |= can_reach(value, lift);
    if (!any) return;

    const Output own = read_stream(*race.noise, (OWN_WORDS + first) / 8);
    UNROLL for (int i = 0; i < 8; i++) {
      const float value = eight.at[i];
      const bool leads = (first + i) % GROUP == (int)(word % GROUP);
      if (!can_reach(value, lift)) continue;
      const float wait = least_wait + (leads ? 0 : exponential_bound(own.word(i), false));
      if (!can_reach(value, rough_bonus(race, wait))) continue;
      const double bonus = exact_bonus(word, own.word(i), leads, race.permute_and_flip);
      best = better(best, Entry{level_of(row, value) + bonus, first + i, value});
    }
  });
  return over_block(best, [](Entry a, Entry b) { return better(a, b); });
}

/* `floor` is at most the peak, which runs first to raise the bar. */
DEVICE Entry run_race(const Row &row, const Race &race, float floor) {
  const float bar = leaders_bar(row, race, floor);
  const Entry peak = best_reaching(row, race, row.peak, bar);
  return best_reaching(row, race, floor, fmaxf(bar, (float)peak.score - SLACK));
}

/* Races again among greater values for as long as top-p drops the winner. With no winner, the token
 * is the row's count. */
DEVICE Entry race_within(const Row &row, const Race &race, const Cut &cut) {
  for (float floor = cut.floor;;) {
    const Entry winner = run_race(row, race, floor);
    if (winner.token == row.count || top_p_keeps(row, cut, winner.value)) return winner;
    floor = next_above(winner.value);
  }
}
