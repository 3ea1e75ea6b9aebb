#include "logits/cut.h"

#include <float.h>
#include <math.h>

static float next_below(float value) { return nextafterf(value, -INFINITY); }

/* A value from `least` to just under `most`. It steps down from the top, where the edge usually is,
 * until halving is faster. */
static float next_probe(float least, float most, double step) {
  float probe = (float)MAX(most - step, 0.5 * least + 0.5 * most);
  return MIN(probe, next_below(most));
}

/* The least value from `least` up whose greater ones weigh under `target`. The range is narrowed
 * until what is in it fits on a shortlist. */
static float find_edge(const fm_backend *backend, const fm_row *row, float least,
                       fm_measure measure, double target) {
  float most = row->peak, values[FM_SHORTLIST] = {0}, weights[FM_SHORTLIST];
  uint32_t indices[FM_SHORTLIST];
  double ahead = 0, step = 2 * (measure == FM_COUNT ? 1 : row->temperature);
  for (unsigned round = 0; least < most; round++) {
    size_t count = backend->collect(row, least, most, FM_SHORTLIST, values, indices);
    if (count <= FM_SHORTLIST) {
      for (size_t i = 0; i < count; i++)
        weights[i] = measure == FM_COUNT ? 1 : expf((float)fm_row_level(row, values[i]));
      return count ? backend->select(values, weights, count, (float)(target - ahead))
                   : nextafterf(most, INFINITY);
    }
    /* Halving would take long to close in on a crowd of equal values. */
    bool tied = round % 2 == 0 && values[0] == values[FM_SHORTLIST - 1];
    float probe = tied ? MIN(values[0], next_below(most)) : next_probe(least, most, step);
    double above = backend->weigh(row, least, probe, measure, false).above;
    if (above >= target) {
      least = nextafterf(probe, INFINITY);
    } else {
      most = probe;
      ahead = above;
      step *= 2;
    }
  }
  return most;
}

/* A range that holds the k-th greatest of some values. */
typedef struct {
  float least, beyond;
  size_t ahead; /* How many reach `beyond`. */
} bracket;

/* At least k of the values are finite, and none is above `most`. They are padded with -inf to a
 * multiple of 64. */
static bracket close_in(const fm_backend *backend, const float *values, size_t count, size_t k,
                        float most) {
  enum { HALVINGS = 7 };
  float ends[2] = {most, most}, beyond = INFINITY;
  double depth = 16;
  do {
    ends[1] = (float)MAX(most - depth, -FLT_MAX);
    depth *= 4;
  } while (backend->count_reaching(values, count, ends[1]) < k);
  size_t ahead = 0;
  for (int step = 0; step < HALVINGS; step++) {
    const float middle = 0.5F * ends[0] + 0.5F * ends[1];
    const size_t reaching = backend->count_reaching(values, count, middle);
    ends[reaching >= k] = middle;
    beyond = reaching < k ? middle : beyond;
    ahead = reaching < k ? reaching : ahead;
  }
  return (bracket){ends[1], beyond, ahead};
}

/* This may be the peak, where a crowd of equal values would take long to close in on. */
static float raised_to_a_top(const fm_row *row, float least) {
  float top = row->peak;
  for (size_t group = 0; group < row->groups; group++)
    if (row->tops[group] >= least && row->tops[group] < top) top = row->tops[group];
  return top;
}

/* Gives false if too many are equal to it, or nearly so. There is room to pad the values. */
static bool find_kth(const fm_backend *backend, float *values, size_t count, size_t k, float most,
                     float *kth) {
  for (size_t i = count; i % 64; i++) values[i] = -INFINITY;
  const bracket range = close_in(backend, values, count, k, most);
  float near[FM_SHORTLIST + 1] = {0}, ones[FM_SHORTLIST];
  size_t found = 0;
  for (size_t i = 0; i < count; i++) {
    near[found] = values[i];
    found += (values[i] >= range.least) & (values[i] < range.beyond);
    if (found > FM_SHORTLIST) return false;
  }
  for (size_t i = 0; i < found; i++) ones[i] = 1;
  *kth = backend->select(near, ones, found, (float)(k - range.ahead));
  return true;
}

static float top_k_floor(const fm_backend *backend, const fm_row *row, uint32_t k) {
  enum { ROOM = 512 };
  if (!k || k >= row->count) return -FLT_MAX;
  /* The k-th greatest of the groups' tops is a close lower bound, if there are that many. */
  const bool bounded = backend->count_reaching(row->tops, row->groups, -FLT_MAX) >= k;
  const float least =
      bounded ? close_in(backend, row->tops, row->groups, k, row->peak).least : -FLT_MAX;
  if (bounded || row->count <= ROOM) {
    float values[ROOM], kth;
    uint32_t indices[ROOM];
    const size_t count = backend->collect(row, least, row->peak, ROOM, values, indices);
    if (count >= k && count <= ROOM && find_kth(backend, values, count, k, row->peak, &kth))
      return kth;
  }
  return find_edge(backend, row, bounded ? raised_to_a_top(row, least) : least, FM_COUNT, k);
}

static float min_p_floor(const fm_row *row, double min_p) {
  if (min_p == 0) return -FLT_MAX;
  double least_level = log(min_p), exact = row->peak + row->temperature * least_level;
  float floor = (float)MAX(exact, -FLT_MAX);
  return fm_row_level(row, floor) < least_level ? nextafterf(floor, INFINITY) : floor;
}

fm_cut fm_cut_of(const fm_backend *backend, const fm_row *row,
                 const flipmark_sampler_options *options) {
  float by_rank = top_k_floor(backend, row, options->top_k),
        by_odds = min_p_floor(row, options->min_p);
  return (fm_cut){backend, row, options->top_p, by_rank, MAX(by_rank, by_odds)};
}

/* Above 1 when top-p keeps the split: what is greater must weigh under top_p of the whole. */
static double keeping_ratio(const fm_cut *cut, fm_weight weight) {
  return cut->top_p * weight.rest / ((1 - cut->top_p) * weight.above);
}

static fm_weight weigh_exactly(const fm_cut *cut, float split) {
  fm_weight weight = {.complete = true};
  for (size_t i = 0; i < cut->row->count; i++) {
    float value = fm_row_value(cut->row, i);
    if (value >= cut->top_k_floor)
      *(value > split ? &weight.above : &weight.rest) += exp(fm_row_level(cut->row, value));
  }
  return weight;
}

/* Each way of weighing is dearer than the last, and is needed only if that left a doubt. */
bool fm_cut_keeps(const fm_cut *cut, float value) {
  if (cut->top_p == 1 || value == cut->row->peak) return true;
  const double doubt = FM_ROUGH_MOST / FM_ROUGH_LEAST;
  fm_weight weight = cut->backend->weigh(cut->row, cut->top_k_floor, value, FM_ROUGH_MASS, false);
  if (keeping_ratio(cut, weight) <= doubt && !weight.complete)
    weight = cut->backend->weigh(cut->row, cut->top_k_floor, value, FM_ROUGH_MASS, true);
  if (keeping_ratio(cut, weight) <= doubt && keeping_ratio(cut, weight) >= 1 / doubt)
    weight = cut->backend->weigh(cut->row, cut->top_k_floor, value, FM_MASS, true);
  if (fabs(keeping_ratio(cut, weight) - 1) <= 2 * FM_MASS_ERROR) weight = weigh_exactly(cut, value);
  return keeping_ratio(cut, weight) > 1;
}

float fm_cut_floor(const fm_cut *cut, double margin) {
  if (cut->top_p == 1) return cut->floor;
  const fm_row *row = cut->row;
  /* What lies deeper comes to under a tenth of a mass's error, all told. */
  const double depth = log((double)row->count / (0.1 * FM_MASS_ERROR));
  fm_mass_query all = {
      .end = row->groups, .floor = cut->top_k_floor, .passed = fm_row_below_peak(row, depth)};
  double target = cut->top_p * (1 - margin) * cut->backend->sum_masses(row, &all).read;
  return target <= 1 ? row->peak : find_edge(cut->backend, row, cut->floor, FM_MASS, target);
}

bool fm_cut_leaves_a_choice(const fm_cut *cut) {
  const fm_row *row = cut->row;
  if (!fm_row_has_two_from(cut->backend, row, cut->floor)) return false;
  if (cut->top_p == 1 || fm_row_has_two_from(cut->backend, row, row->peak)) return true;
  fm_weight weight =
      cut->backend->weigh(row, cut->top_k_floor, next_below(row->peak), FM_MASS, false);
  return keeping_ratio(cut, weight) > 1;
}
