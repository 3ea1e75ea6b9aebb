/* What a row's entries weigh. */
#pragma once

#include "simd/body_rows.h"

typedef struct {
  float peak, scale, deepest_gap, floor, split;
  float rough_start;
} scales;

/* In a rough weight's making, an octave is this much, and the lowest bits count from 2^23. */
static const float OCTAVE = 0x1p15F, ORIGIN = 0x1p23F;

INLINE scales scales_of(const fm_row *row, float floor, float split) {
  const float scale = (float)(M_LOG2E / row->temperature);
  return (scales){row->peak, scale, -120 / scale,
                  floor,     split, (float)(ORIGIN + OCTAVE * (127 - (double)row->peak * scale))};
}

/* Far from 0, a rough weight would lose a level's digits before the peak is taken from it. */
INLINE fm_measure usable_measure(const scales *by, fm_measure measure) {
  return measure == FM_ROUGH_MASS && fabsf(by->peak * by->scale) >= 512 ? FM_MASS : measure;
}

/* Each weight is a long chain of steps, so several are taken side by side. */
enum { ABREAST = 4 };
#define ABREAST_DO UNROLL for (int k = 0; k < ABREAST; k++)

/* e^level, within a relative 4e-6, and no less than 2^-120. */
INLINE void weights_of(const floats values[ABREAST], const scales *by, floats weights[ABREAST]) {
  static const float series[] = {5.5906426e-2F, 2.4024099e-1F, 6.9312418e-1F, 1};
  const float rounder = 0x1.8p23F;
  floats gaps[ABREAST], octaves[ABREAST], rest[ABREAST];
  ABREAST_DO gaps[k] = greater(values[k] - by->peak, spread(by->deepest_gap));
  ABREAST_DO octaves[k] = gaps[k] * by->scale + rounder;
  ABREAST_DO rest[k] = gaps[k] * by->scale - (octaves[k] - rounder);
  ABREAST_DO weights[k] = spread(9.5828532e-3F);
  UNROLL for (size_t term = 0; term < COUNT_OF(series); term++) {
    ABREAST_DO {
      weights[k] = weights[k] * rest[k] + series[term];
      IN_REGISTER(weights[k]);
    }
  }
  ABREAST_DO weights[k] = (floats)((words)weights[k] + ((words)octaves[k] << 23));
}

/* A float's bits are its logarithm, drawn as chords. So a level that is shifted into them comes out
 * as its weight, up to 6.15% too great, and no less than 2^-120. */
INLINE floats rough_weights_of(floats values, const scales *by) {
  floats octaves = values * (OCTAVE * by->scale) + by->rough_start;
  return (floats)((words)greater(octaves, spread(ORIGIN + 7 * OCTAVE)) << 8);
}

typedef struct {
  floats above, rest;
} lane_weights;

/* Leaves out the work for a side of the split, or of the floor, that is known to be empty. */
INLINE lane_weights weigh_values(const float *from, const scales *by, fm_measure measure, bool any_above, bool any_below) {
  lane_weights sums = {{0}, {0}};
  for (size_t first = 0; first < FM_GROUP; first += ABREAST * LANES) {
    floats values[ABREAST], weights[ABREAST], above[ABREAST];
    ABREAST_DO values[k] = load_floats(from + first + k * LANES);
    ABREAST_DO weights[k] = measure == FM_ROUGH_MASS ? rough_weights_of(values[k], by) : spread(1);
    if (measure == FM_MASS) weights_of(values, by, weights);
    ABREAST_DO {
      if (any_below) weights[k] = only_where(values[k] >= by->floor, weights[k]);
      above[k] = any_above ? only_where(values[k] > by->split, weights[k]) : spread(0);
      weights[k] = (floats)((ints)weights[k] ^ (ints)above[k]);
    }
    if (any_above) sums.above += (above[0] + above[1]) + (above[2] + above[3]);
    sums.rest += (weights[0] + weights[1]) + (weights[2] + weights[3]);
  }
  return sums;
}

/* Of the groups' tops from the floor to the split. */
static double weigh_tops(const fm_row *row, const scales *by) {
  double sum = 0;
  for (size_t first = 0; first < row->groups; first += FM_GROUP)
    sum += total(weigh_values(row->tops + first, by, FM_MASS, true, true).rest);
  return sum;
}

INLINE fm_weight weigh_groups(const fm_row *row, const scales *by, fm_measure measure, float least) {
  fm_weight weight = {.complete = true};
  FOR_EACH_REACHING(group, row->tops, row->groups, least) {
    group_copy copy;
    const float *values = read_group(row, group, &copy);
    if (row->tops[group] > by->split) {
      const lane_weights sums = weigh_values(values, by, measure, true, true);
      weight.above += total(sums.above);
      weight.rest += total(sums.rest);
    } else {
      weight.rest += total(weigh_values(values, by, measure, false, true).rest);
    }
  }
  return weight;
}

static fm_weight weigh(const fm_row *row, float floor, float split, fm_measure measure, bool whole) {
  const scales by = scales_of(row, floor, split);
  const float least = whole ? floor : nextafterf(split, INFINITY);
  if (measure == FM_COUNT) return weigh_groups(row, &by, FM_COUNT, least);
  fm_weight weight = usable_measure(&by, measure) == FM_MASS ? weigh_groups(row, &by, FM_MASS, least)
                                                             : weigh_groups(row, &by, FM_ROUGH_MASS, least);
  /* Each group that was passed over holds at least its top. */
  const double passed = whole ? 0 : weigh_tops(row, &by);
  weight.rest += passed;
  weight.complete = passed == 0;
  return weight;
}

enum { BYTES_FETCHED_IN_A_GROUP = 256 };

INLINE double sum_groups(const fm_row *row, fm_mass_query query, const scales *by, fm_measure measure) {
  const float least = MAX(nextafterf(query.passed, INFINITY), query.floor);
  double sum = 0;
  FOR_EACH_REACHING(group, row->tops, query.end, least) {
    if (group < query.first || group >= query.end) continue;
    group_copy copy;
    const float *values = read_group(row, group, &copy);
    fm_row_fetch_ahead(row, BYTES_FETCHED_IN_A_GROUP);
    /* With no floor, a masked token's 2^-120 is too little to matter. */
    const float mass = query.floor > -FLT_MAX ? total(weigh_values(values, by, measure, false, true).rest)
                                              : total(weigh_values(values, by, measure, false, false).rest);
    sum += mass;
    if (query.by_group) query.by_group[group] = mass;
  }
  return sum;
}

static fm_masses sum_masses(const fm_row *row, const fm_mass_query *query) {
  const scales by = scales_of(row, query->floor, query->passed);
  return (fm_masses){.read = usable_measure(&by, query->measure) == FM_MASS ? sum_groups(row, *query, &by, FM_MASS)
                                                                            : sum_groups(row, *query, &by, FM_ROUGH_MASS),
                     .passed_tops = query->passed >= query->floor ? weigh_tops(row, &by) : 0};
}

static void list_weights(const fm_row *row, size_t group, float floor, float weights[FM_GROUP]) {
  scales by = scales_of(row, floor, floor);
  by.peak = row->tops[group];
  group_copy copy;
  const float *from = read_group(row, group, &copy);
  for (size_t first = 0; first < FM_GROUP; first += ABREAST * LANES) {
    floats values[ABREAST], found[ABREAST];
    ABREAST_DO values[k] = load_floats(from + first + k * LANES);
    weights_of(values, &by, found);
    ABREAST_DO store_floats(weights + first + k * LANES, only_where(values[k] >= floor, found[k]));
  }
}
