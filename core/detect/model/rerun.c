#include "detect/model/rerun.h"

#include <math.h>

/* The constants up to NODES decide power alone, never validity. */

/* Twelve temperatures to an octave, from 0.2 to 1.6, come within 1% of the usual round ones. */
enum { STEPS_AN_OCTAVE = 12, STEPS_BELOW_1 = 28, USUAL_STEP = 22 };
/* The text's first tokens say which are likely. Cuts and penalties mislead, so they are half
 * believed. */
enum { TOKENS_FOR_TEMPERATURE = 256 };
static const double BELIEF = 0.5, LEAST_FIRST_SHARE = 1e-3, LEAST_SHARE = 1e-7;
/* The sampler's 8 bits, less the first token's, which no model reads. */
static const double WARM_UP_NATS = 6 * M_LN2;
/* Even the writer's own logits lose a race now and then. */
static const double MOST_TRUST = 0.994;
/* Bets stop here, so that a model that is not the writer costs little time. */
static const double LN_RUIN = -20;

/* Half precision, and the order of sums, move a unit's log weight by about 0.15 between two runs of
 * a model. A clock that ran in earlier races acts as a greater weight too, by a random amount. */
enum { ERRORS = 5 };
static const struct {
  double chance, shift, stretch;
} ERROR[ERRORS] = {{0.04, -0.33, 0.09},
                   {0.24, -0.165, 0.2},
                   {0.44, 0, 0.5},
                   {0.24, 0.165, 1.2},
                   {0.04, 0.33, 2.9}};
static const double MOST_HEAD_START = 4;

/* Gauss and Legendre's rule on (0, 1), which is exact for a product of 15 linear factors. */
enum { NODES = 8 };
static const double NODE[NODES] = {0.019855071751231884, 0.10166676129318664, 0.2372337950418355,
                                   0.4082826787521751,   0.591717321247825,   0.7627662049581645,
                                   0.8983332387068134,   0.9801449282487681},
                    NODE_WEIGHT[NODES] = {0.05061426814518813, 0.11119051722668724,
                                          0.15685332293894363, 0.181341891689181,
                                          0.181341891689181,   0.15685332293894363,
                                          0.11119051722668724, 0.05061426814518813};
_Static_assert(FM_RIVALS < 2 * NODES, "the rule must stay exact");

/* The rivals that are not cut off, the heaviest first. The rest weigh 0. */
typedef struct {
  bool permute_and_flip;
  size_t count;
  double weights[FM_RIVALS];
} field;

static field field_of(const fm_rerun *rerun, const fm_shortlist *list, double sharpness) {
  field rivals = {.permute_and_flip = rerun->permute_and_flip};
  float floor = rerun->floor + MAX(list->own_gap, 0);
  for (; rivals.count < list->count && list->gaps[rivals.count] >= floor; rivals.count++)
    rivals.weights[rivals.count] = exp(sharpness * list->gaps[rivals.count]);
  return rivals;
}

static double chance_to_win(const field *rivals, double weight) {
  if (!rivals->permute_and_flip) {
    double total = weight;
    for (size_t i = 0; i < rivals->count; i++) total += rivals->weights[i];
    return weight / total;
  }
  /* A runner ends at a uniform time below 1 over its weight. */
  double end = 1 / MAX(weight, rivals->weights[0]), running[NODES], mean = 0;
  for (size_t node = 0; node < NODES; node++) running[node] = NODE_WEIGHT[node];
  for (size_t i = 0; i < rivals->count; i++)
    for (size_t node = 0; node < NODES; node++)
      running[node] *= 1 - end * rivals->weights[i] * NODE[node];
  for (size_t node = 0; node < NODES; node++) mean += running[node];
  return weight * end * mean;
}

/* The chance that no rival with unknown noise has ended by this time. */
static double chance_of_no_stranger(const field *rivals, const fm_contest *race, double time) {
  double chance = 1, mass = 0;
  for (size_t i = 0; i < rivals->count; i++) {
    if (fm_is_keyed(race, i)) continue;
    mass += rivals->weights[i];
    chance *= MAX(1 - time * rivals->weights[i], 0);
  }
  return rivals->permute_and_flip ? chance : exp(-time * mass);
}

/* What a stake of 1 becomes. Without the key its mean is 1. */
static double payout(const field *rivals, const fm_contest *race, const double *noise,
                     double weight, const double errors[ERRORS]) {
  double first_rival = INFINITY, won = 0, expected = 0;
  for (size_t i = 0; i < rivals->count; i++)
    if (fm_is_keyed(race, i)) first_rival = MIN(first_rival, noise[1 + i] / rivals->weights[i]);
  for (size_t i = 0; i < ERRORS; i++) {
    double time = noise[0] / (weight * errors[i]);
    if (time < first_rival) won += ERROR[i].chance * chance_of_no_stranger(rivals, race, time);
  }
  if (won == 0) return 0;
  for (size_t i = 0; i < ERRORS; i++)
    expected += ERROR[i].chance * chance_to_win(rivals, weight * errors[i]);
  return won / expected;
}

/* Makes the shares add up to 1, and gives up those that are then too small. Returns their sum. */
static double settle(fm_rerun *rerun, double least) {
  double total = 0;
  for (size_t i = 0; i < rerun->count; i++) total += rerun->stakes[i].share;
  size_t kept = 0;
  for (size_t i = 0; i < rerun->count; i++)
    if ((rerun->stakes[i].share /= total) >= least) rerun->stakes[kept++] = rerun->stakes[i];
  rerun->count = kept;
  return total;
}

bool fm_rerun_is_ruined(const fm_rerun *rerun) { return rerun->ln_wealth < LN_RUIN; }

void fm_rerun_race(fm_rerun *rerun, const fm_contest *race, const fm_shortlist *list,
                   const double waits[2 + FM_RIVALS]) {
  if (race->token < rerun->warm_up_end) return;
  double noise[1 + FM_RIVALS], errors[ERRORS], trust = MOST_TRUST * race->trust * race->intact;
  for (size_t i = 0; i <= list->count; i++)
    if (!i || fm_is_keyed(race, i - 1))
      noise[i] = rerun->permute_and_flip ? -expm1(-waits[i]) : waits[i];
  double head_start = log1p(race->earlier / fm_chance_of(list, list->own_gap));
  for (size_t i = 0; i < ERRORS; i++)
    errors[i] = exp(ERROR[i].shift + ERROR[i].stretch * MIN(head_start, MOST_HEAD_START));
  for (size_t i = 0; i < rerun->count; i++) {
    double sharpness = rerun->stakes[i].sharpness;
    field rivals = field_of(rerun, list, sharpness);
    rerun->stakes[i].share *=
        1 - trust + trust * payout(&rivals, race, noise, exp(sharpness * list->own_gap), errors);
  }
  rerun->ln_wealth += log(settle(rerun, LEAST_SHARE));
  rerun->ln_greatest = MAX(rerun->ln_greatest, rerun->ln_wealth);
}

static double surprisal(const fm_rerun *rerun, const fm_shortlist *list, double sharpness) {
  field rivals = field_of(rerun, list, sharpness);
  return -log(chance_to_win(&rivals, exp(sharpness * list->own_gap)));
}

/* A token below all its rivals may be an edit, and its chance leaves out those between. */
static bool is_among_rivals(const fm_shortlist *list) {
  return list->count && list->own_gap >= list->gaps[list->count - 1];
}

static double surprisal_of_text(const fm_rerun *rerun, const flipmark_reading *reading,
                                double sharpness) {
  double nats = 0;
  for (size_t at = 0; at < MIN(reading->count, TOKENS_FOR_TEMPERATURE); at++)
    if (is_among_rivals(fm_shortlist_at(reading, at)))
      nats += surprisal(rerun, fm_shortlist_at(reading, at), sharpness);
  return nats;
}

/* Walks out from a usual temperature while the text stays likely. Returns the likeliest sharpness.
 */
static double spread_stake(fm_rerun *rerun, const flipmark_reading *reading) {
  double nats[FM_TEMPERATURES], least = INFINITY, likeliest = 1;
  for (int way = -1; way <= 1; way += 2) {
    for (int step = USUAL_STEP + (way > 0); step >= 0 && step < FM_TEMPERATURES; step += way) {
      double sharpness = exp2((double)(STEPS_BELOW_1 - step) / STEPS_AN_OCTAVE),
             found = nats[rerun->count] = surprisal_of_text(rerun, reading, sharpness);
      if (BELIEF * (least - found) < log(LEAST_FIRST_SHARE)) break;
      rerun->stakes[rerun->count++].sharpness = sharpness;
      likeliest = found < least ? sharpness : likeliest;
      least = MIN(least, found);
    }
  }
  for (size_t i = 0; i < rerun->count; i++)
    rerun->stakes[i].share = exp(BELIEF * (least - nats[i]));
  settle(rerun, LEAST_FIRST_SHARE);
  return likeliest;
}

/* The second deepest of the text's tokens, since one may have been split in another way. */
static float floor_of(const flipmark_reading *reading) {
  float deepest = 0, second = 0;
  for (size_t at = 0; at < reading->count; at++) {
    float gap = fm_shortlist_at(reading, at)->own_gap;
    second = MIN(second, MAX(gap, deepest));
    deepest = MIN(deepest, gap);
  }
  return second;
}

void fm_rerun_start(fm_rerun *rerun, const flipmark_reading *reading, bool permute_and_flip) {
  *rerun = (fm_rerun){.permute_and_flip = permute_and_flip, .floor = -INFINITY};
  double sharpness = spread_stake(rerun, reading);
  for (double nats = 0; nats < WARM_UP_NATS && rerun->warm_up_end < reading->count;)
    nats += surprisal(rerun, fm_shortlist_at(reading, rerun->warm_up_end++), sharpness);
  rerun->floor = floor_of(reading);
}
