#include "sample/word_race.h"

#include <float.h>
#include <math.h>

/* Candidates further below the best than this, in nats, hold too little evidence to be worth a
 * clock. */
static const double DEPTH = 11;
/* A row is flat if more candidates than can have clocks lie this near the best. */
static const double FLAT_DEPTH = 2.5;
enum { POOL = 12, SLOTS = 256, NEW_CLOCK = INT32_MAX };

/* For each pair, 0 or one more than its runner's place. */
typedef struct {
  uint8_t slots[SLOTS];
} roster;

static uint8_t *slot_of(roster *names, const fm_word_race *race, fm_pair pair) {
  for (size_t at = (pair.unit >> 16) + pair.side;; at++) {
    uint8_t *slot = &names->slots[at % SLOTS];
    const fm_pair *taken = *slot ? &race->runners[*slot - 1].pair : NULL;
    if (!taken || (taken->unit == pair.unit && taken->side == pair.side)) return slot;
  }
}

static uint64_t hash_context(const fm_units *units, fm_side side) {
  return fm_has_context(units, side)
             ? fm_hash_ids(units->key->salt, fm_context_of(units, side), units->key->info.context)
             : 0;
}

/* The least value that top-p is sure to keep, going by the candidates' own mass. */
static float surely_kept(const fm_cut *cut, const fm_candidates *found) {
  if (cut->top_p == 1) return cut->floor;
  float weights[FM_MOST_CANDIDATES], mass = 0;
  for (size_t i = 0; i < found->count; i++)
    mass += weights[i] = expf((float)fm_row_level(cut->row, found->values[i]));
  return cut->backend->select(found->values, weights, found->count,
                              (float)(cut->top_p * (1 - 4 * FM_MASS_ERROR) * mass));
}

static void read_dial(fm_word_race *race, roster *names, fm_side side) {
  const fm_dial *dial = fm_clocks_find(race->clocks, race->contexts[side]);
  for (size_t i = 0; dial && dial->closed && i < race->count; i++)
    if (race->runners[i].pair.side == side) race->runners[i].used = 1;
  for (uint32_t i = 0; dial && i < dial->count; i++) {
    const fm_clock *clock = fm_dial_clocks(race->clocks, dial) + i;
    uint8_t slot = *slot_of(names, race, (fm_pair){clock->stem, side});
    if (!slot) continue;
    race->runners[slot - 1].clock = i;
    race->runners[slot - 1].used = clock->used;
  }
}

static void wind_clocks(fm_word_race *race, const fm_backend *backend) {
  fm_pair pairs[FM_MOST_CANDIDATES];
  double scores[FM_MOST_CANDIDATES];
  size_t count = 0;
  for (size_t i = 0; i < race->count; i++) {
    if (race->runners[i].used == 1) continue;
    race->tokens[count] = race->tokens[i];
    race->runners[count] = race->runners[i];
    pairs[count++] = race->runners[i].pair;
  }
  race->count = count;
  if (race->sending) {
    fm_sending_score(race->sending, pairs, count, scores);
  } else {
    fm_score_pairs(backend, &race->units, race->variant, pairs, count, scores);
  }
  for (size_t i = 0; i < count; i++) {
    fm_runner *runner = &race->runners[i];
    double used = runner->now_used = runner->used;
    runner->bonus = used == 0 ? scores[i] : -log(MAX(exp(-scores[i]) - used, DBL_MIN) / (1 - used));
  }
}

/* Each runner is known by its entry in `names`. */
static void enter(fm_word_race *race, const fm_backend *backend, const fm_candidates *found,
                  const flipmark_token *names, float least) {
  fm_fetch_entries(race->transcript->vocabulary, found);
  for (fm_side side = FM_LAST_UNIT; side <= FM_NEXT_UNIT; side++)
    race->contexts[side] =
        race->sending ? fm_sending_context(race->sending, side) : hash_context(&race->units, side);
  bool one_context = race->contexts[FM_LAST_UNIT] == race->contexts[FM_NEXT_UNIT];
  roster slots = {{0}};
  race->count = 0;
  for (size_t i = 0; i < found->count; i++) {
    float value = found->values[i];
    fm_pair pair = fm_pair_of(&race->units, race->transcript, found->tokens[i]);
    if (pair.side == FM_NO_PAIR || !race->contexts[pair.side] || value < least) continue;
    if (one_context) pair.side = FM_NEXT_UNIT;
    uint8_t *slot = slot_of(&slots, race, pair);
    const fm_runner *rival = *slot ? &race->runners[*slot - 1] : NULL;
    if (rival &&
        (value < rival->value || (value == rival->value && names[i] > race->tokens[*slot - 1])))
      continue;
    if (!rival) *slot = (uint8_t)++race->count;
    race->tokens[*slot - 1] = names[i];
    race->runners[*slot - 1] = (fm_runner){.pair = pair, .clock = NEW_CLOCK, .value = value};
  }
  read_dial(race, &slots, FM_LAST_UNIT);
  read_dial(race, &slots, FM_NEXT_UNIT);
  wind_clocks(race, backend);
  race->entered = true;
}

/* A loser's r was above this share of what was left of it. */
static void run_on(fm_runner *runner, double share) {
  runner->now_used =
      MAX(runner->now_used, share >= 1 ? 1 : runner->used + (1 - runner->used) * share);
}

static fm_entry draw_for_pool(const fm_cut *cut, fm_draw draw, uint32_t place) {
  draw.noise.message[draw.noise.length++] = place;
  return fm_run_race(cut, &draw, NULL);
}

static fm_entry pick_from_pool(fm_word_race *race, const fm_cut *cut, const fm_draw *draw) {
  fm_candidates pool = {.count = POOL};
  fm_entry entries[POOL];
  flipmark_token places[POOL];
  double shares[POOL];
  for (uint32_t i = 0; i < POOL; i++) {
    entries[i] = draw_for_pool(cut, *draw, i + 1);
    pool.tokens[i] = entries[i].token;
    places[i] = (flipmark_token)i;
    shares[i] = fm_uniform(fm_stream_word(&draw->noise, i));
  }
  enter(race, cut->backend, &pool, places, 0);
  for (size_t i = 0; i < race->count; i++) shares[race->tokens[i]] = exp(-race->runners[i].bonus);
  flipmark_token winner = 0;
  for (flipmark_token i = 1; i < POOL; i++) winner = shares[i] < shares[winner] ? i : winner;
  for (size_t i = 0; i < race->count; i++)
    run_on(&race->runners[i], race->tokens[i] == winner ? 1 : shares[winner]);
  race->pool_winner = (uint32_t)winner + 1;
  return entries[winner];
}

/* The engine is asking again, so the runners may have been masked or cut since. */
static void read_values_again(fm_word_race *race, const fm_cut *cut) {
  float values[FM_MOST_CANDIDATES], kept = cut->row->peak,
                                    dropped = nextafterf(cut->floor, -INFINITY);
  fm_row_look_up(cut->row, race->tokens, race->count, values);
  for (size_t i = 0; i < race->count; i++) {
    if (values[i] > dropped && values[i] < kept)
      *(fm_cut_keeps(cut, values[i]) ? &kept : &dropped) = values[i];
    race->runners[i].value = values[i] >= kept ? values[i] : -INFINITY;
  }
}

static fm_entry run(fm_word_race *race, const fm_cut *cut, const fm_draw *draw) {
  fm_head_start start = {.tokens = race->tokens, .count = race->count, .score = -INFINITY};
  const size_t count = race->count;
  double levels[FM_MOST_CANDIDATES];
  for (size_t i = 0; i < count; i++) {
    const fm_runner *runner = &race->runners[i];
    levels[i] = fm_row_level(cut->row, runner->value);
    double score = levels[i] + runner->bonus;
    /* A wait is no less than its r, so softmax's score is no more than this. */
    if (score > start.score && !draw->permute_and_flip)
      score = levels[i] - log(-log(-expm1(-runner->bonus)));
    if (score <= start.score) continue;
    start.score = score;
    start.leader = (fm_entry){race->tokens[i], runner->value};
  }
  fm_entry winner = fm_run_race(cut, draw, &start);
  for (size_t i = 0; i < count; i++) {
    double ran = exp(levels[i] - start.score);
    run_on(&race->runners[i], race->tokens[i] == winner.token ? 1
                              : draw->permute_and_flip        ? ran
                                                              : -expm1(-ran));
  }
  return winner;
}

fm_entry fm_word_race_pick(const fm_cut *cut, const fm_draw *draw) {
  fm_word_race *race = draw->picker;
  /* The place that won says nothing of its own noise, so that alone need be asked again. */
  if (race->entered && race->pool_winner) return draw_for_pool(cut, *draw, race->pool_winner);
  if (race->entered) {
    read_values_again(race, cut);
    return run(race, cut, draw);
  }
  const fm_row *row = cut->row;
  fm_candidates found;
  fm_find_candidates(cut->backend, row,
                     (float)MAX(cut->floor, row->peak - DEPTH * row->temperature),
                     FM_MOST_CANDIDATES, &found);
  race->pool_winner = 0;
  if (fm_row_level(row, found.edge) > -FLAT_DEPTH) return pick_from_pool(race, cut, draw);
  enter(race, cut->backend, &found, found.tokens, surely_kept(cut, &found));
  return run(race, cut, draw);
}

flipmark_status fm_word_race_record(const fm_word_race *race, fm_clocks *clocks, size_t position) {
  for (fm_side side = FM_LAST_UNIT; race->entered && side <= FM_NEXT_UNIT; side++) {
    size_t ran = 0, added = 0;
    for (size_t i = 0; i < race->count; i++) {
      ran += race->runners[i].pair.side == side;
      added += race->runners[i].pair.side == side && race->runners[i].clock == NEW_CLOCK;
    }
    if (!ran) continue;
    fm_dial *dial;
    TRY(fm_clocks_revise(clocks, race->contexts[side], position, added, &dial));
    for (size_t i = 0; !dial->closed && i < race->count; i++) {
      const fm_runner *runner = &race->runners[i];
      if (runner->pair.side != side) continue;
      size_t place = runner->clock == NEW_CLOCK ? dial->count - added-- : runner->clock;
      fm_dial_clocks(clocks, dial)[place] = (fm_clock){runner->pair.unit, runner->now_used};
    }
  }
  return FLIPMARK_OK;
}

flipmark_status fm_word_race_presume(const fm_units *units, fm_clocks *clocks, size_t position) {
  for (fm_side side = FM_LAST_UNIT; side <= FM_NEXT_UNIT; side++)
    if (fm_has_context(units, side))
      TRY(fm_clocks_close(clocks, hash_context(units, side), position));
  return FLIPMARK_OK;
}
