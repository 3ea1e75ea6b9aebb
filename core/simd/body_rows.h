/* Maxima, masses and shortlists of a row. */
#pragma once

#include "simd/body_streams.h"

#include "simd/body_groups.h"

/* A maximum can drop a NaN, but a sum of products keeps it, for one instruction in two vectors. */
INLINE float group_maximum(const char *from, flipmark_type type, floats alarms[4]) {
  floats most[4], last = {0};
  UNROLL for (size_t i = 0; i < FM_GROUP / LANES; i++) {
    floats values = type == FLIPMARK_F32 ? load_floats(from + 4 * LANES * i)
                                         : load_halves(from + 2 * LANES * i, type);
    IN_REGISTER(values);
    most[i % 4] = i < 4 ? values : greater(most[i % 4], values);
    if (i % 2) alarms[i / 2 % 4] += values * last;
    last = values;
  }
  return greatest(greater(greater(most[0], most[1]), greater(most[2], most[3])));
}

INLINE bool any_nan(floats values) { return at_least(values, values) != (1U << LANES) - 1; }

/* Only a NaN's bits, less the sign, carry into the top one. */
INLINE words nan_carries(words values) { return (values & INT32_MAX) + 0x7FFFFF; }

/* Masked and huge logits raise false alarms, so an alarm is followed by a real look. */
static bool groups_have_nan(const fm_row *row, size_t first, size_t end) {
  words carries = {0};
  for (size_t group = first; group < end; group++) {
    group_copy copy;
    const float *values = read_group(row, group, &copy);
    UNROLL for (size_t i = 0; i < FM_GROUP; i += LANES) carries |= nan_carries(load_words(values + i));
  }
  return any_nan((floats)((ints)carries >> 31));
}

INLINE void survey_ids(const char *from, ptrdiff_t stride, size_t first, size_t count,
                       fm_survey *found) {
  uint32_t misplaced = 0, bits = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t id;
    memcpy(&id, from + (ptrdiff_t)i * stride, sizeof id);
    misplaced |= id ^ ((uint32_t)first + (uint32_t)i);
    bits |= id;
  }
  found->ids_in_order &= !misplaced;
  found->id_bits |= bits;
}

static void survey_group_ids(const fm_row *row, size_t group, fm_survey *found) {
  size_t first = group * FM_GROUP, count = MIN(FM_GROUP, row->count - first);
  const char *from = row->ids + (ptrdiff_t)first * row->id_stride;
  if (row->id_stride == CANDIDATE_STRIDE) {
    survey_ids(from, CANDIDATE_STRIDE, first, count, found);
  } else {
    survey_ids(from, row->id_stride, first, count, found);
  }
}

/* The values are padded with -inf to a multiple of 64. */
INLINE float greatest_of(const float *values, size_t count) {
  floats even = spread(-INFINITY), odd = even;
  for (size_t i = 0; i < count; i += 2 * LANES) {
    even = greater(even, load_floats(values + i));
    odd = greater(odd, load_floats(values + i + LANES));
  }
  return greatest(greater(even, odd));
}

/* The groups from `first` to `end` are whole and packed, unless `copied`. */
INLINE void survey_groups(fm_row *row, size_t first, size_t end, flipmark_type type, bool copied, fm_survey *found) {
  enum { GROUPS_AN_ALARM = 24 }; /* They are still in the first-level cache if it rings. */
  const size_t bytes = FM_GROUP * (type == FLIPMARK_F32 ? 4 : 2);
  const char *values = row->values;
  float *tops = row->tops;
  for (size_t stop; first < end; first = stop) {
    stop = MIN(first + GROUPS_AN_ALARM, end);
    floats alarms[4] = {{0}, {0}, {0}, {0}};
    for (size_t group = first; group < stop; group++) {
      group_copy copy;
      const char *from = copied ? (const char *)read_group(row, group, &copy) : values + group * bytes;
      tops[group] = group_maximum(from, type, alarms);
      if (copied && row->ids) survey_group_ids(row, group, found);
    }
    if (any_nan((alarms[0] + alarms[1]) + (alarms[2] + alarms[3])))
      found->has_nan |= groups_have_nan(row, first, stop);
  }
}

/* llama.cpp's candidates, where they lie. A lane of three vectors in a row holds one id, one logit and
 * one probability, so no shuffle is needed to part them. */
static void survey_candidates(fm_row *row, size_t groups, fm_survey *found) {
  const words word = lane_numbers();
  const ints id_in[2] = {word % 3 == 0, (word + LANES) % 3 == 0},
             logit_in[2] = {word % 3 == 1, (word + LANES) % 3 == 1};
  words expected = pick(id_in[0], word, pick(id_in[1], word + LANES, word + 2 * LANES)) / 3;
  words misplaced = {0}, carries = {0};
  for (size_t group = 0; group < groups; group++) {
    const char *from = row->ids + group * FM_GROUP * CANDIDATE_STRIDE;
    floats most[2] = {spread(-INFINITY), spread(-INFINITY)};
    UNROLL for (size_t i = 0; i < FM_GROUP / LANES; i++, from += 3 * sizeof word, expected += LANES) {
      words a = load_words(from), b = load_words(from + sizeof a), c = load_words(from + 2 * sizeof a);
      IN_REGISTER(a);
      IN_REGISTER(b);
      IN_REGISTER(c);
      words logits = pick(logit_in[0], a, pick(logit_in[1], b, c));
      misplaced |= pick(id_in[0], a, pick(id_in[1], b, c)) ^ expected;
      carries |= nan_carries(logits);
      most[i % 2] = greater(most[i % 2], (floats)logits);
    }
    row->tops[group] = greatest(greater(most[0], most[1]));
  }
  found->has_nan |= any_nan((floats)((ints)carries >> 31));
  bool in_order = !any_nan((floats)(misplaced != 0));
  for (size_t group = 0; !in_order && group < groups; group++) survey_group_ids(row, group, found);
}

static bool has_candidate_layout(const fm_row *row) {
  return row->type == FLIPMARK_F32 && row->stride == CANDIDATE_STRIDE &&
         row->id_stride == CANDIDATE_STRIDE && row->ids && row->ids + 4 == row->values;
}

static fm_survey survey(fm_row *row) {
  fm_survey found = {.ids_in_order = true};
  bool packed = !row->ids && row->stride == (row->type == FLIPMARK_F32 ? 4 : 2);
  size_t whole = packed ? row->count / FM_GROUP : 0;
  if (row->type == FLIPMARK_F32) survey_groups(row, 0, whole, FLIPMARK_F32, false, &found);
  if (row->type == FLIPMARK_F16) survey_groups(row, 0, whole, FLIPMARK_F16, false, &found);
  if (row->type == FLIPMARK_BF16) survey_groups(row, 0, whole, FLIPMARK_BF16, false, &found);
  /* The last candidate may end with its logit, so its group is not read in place. */
  if (has_candidate_layout(row)) survey_candidates(row, whole = row->groups - 1, &found);
  survey_groups(row, whole, row->groups, FLIPMARK_F32, true, &found);
  for (size_t group = row->groups; group % FM_GROUP_PADDING; group++) row->tops[group] = -INFINITY;
  row->peak = greatest_of(row->tops, row->groups);
  return found;
}

static void raise_tops(fm_row *row) {
  for (size_t group = 0; group < row->groups; group++) {
    const uint64_t *green = row->green + group * (FM_GROUP / 64);
    if (!(green[0] | green[1] | green[2] | green[3])) continue;
    group_copy copy;
    row->tops[group] = greatest_of(read_group(row, group, &copy), FM_GROUP);
  }
  row->peak = greatest_of(row->tops, row->groups);
}

typedef struct {
  float peak, scale, deepest_gap, floor, split;
} scales;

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

typedef struct {
  floats above, rest;
} lane_weights;

/* Leaves out the work for a side of the split, or of the floor, that is known to be empty. */
INLINE lane_weights weigh_values(const float *from, const scales *by, bool by_mass, bool any_above, bool any_below) {
  lane_weights sums = {{0}, {0}};
  for (size_t first = 0; first < FM_GROUP; first += ABREAST * LANES) {
    floats values[ABREAST], weights[ABREAST], above[ABREAST];
    ABREAST_DO values[k] = load_floats(from + first + k * LANES);
    ABREAST_DO weights[k] = spread(1);
    if (by_mass) weights_of(values, by, weights);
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

static fm_weight weigh(const fm_row *row, float floor, float split, fm_measure measure,
                       float *by_group) {
  const float scale = (float)(M_LOG2E / row->temperature);
  const scales by = {row->peak, scale, -120 / scale, floor, split};
  fm_weight weight = {.complete = true};
  float least = measure == FM_MASS_OF_ALL ? floor : nextafterf(split, INFINITY);
  FOR_EACH_REACHING(group, row->tops, row->groups, least) {
    group_copy copy;
    const float *values = read_group(row, group, &copy);
    bool any_above = row->tops[group] > split;
    /* With no floor, a masked token's 2^-120 is too little to matter. */
    lane_weights sums = measure == FM_COUNT ? weigh_values(values, &by, false, true, true)
                        : any_above         ? weigh_values(values, &by, true, true, true)
                        : floor > -FLT_MAX  ? weigh_values(values, &by, true, false, true)
                                            : weigh_values(values, &by, true, false, false);
    float above = any_above ? total(sums.above) : 0, rest = total(sums.rest);
    weight.above += above;
    weight.rest += rest;
    if (by_group) by_group[group] = above + rest;
  }
  if (measure == FM_MASS) {
    /* Each group that was passed over holds at least its top. */
    double passed = 0;
    for (size_t first = 0; first < row->groups; first += FM_GROUP)
      passed += total(weigh_values(row->tops + first, &by, true, true, true).rest);
    weight.rest += passed;
    weight.complete = passed == 0;
  }
  return weight;
}

static size_t collect(const fm_row *row, float least, float most, size_t room, float *values,
                      uint32_t *indices) {
  size_t count = 0;
  const float beyond = nextafterf(most, INFINITY);
  FOR_EACH_REACHING(group, row->tops, row->groups, least) {
    group_copy copy;
    const float *all = read_group(row, group, &copy);
    for (size_t first = 0; first < FM_GROUP; first += 64) {
      uint64_t bits = which_reach(all + first, least);
      if (row->tops[group] > most) bits &= ~which_reach(all + first, beyond);
      for (; bits; bits &= bits - 1) {
        if (count == room) return room + 1;
        size_t index = first + (size_t)__builtin_ctzll(bits);
        values[count] = all[index];
        indices[count++] = (uint32_t)(group * FM_GROUP + index);
      }
    }
  }
  return count;
}

static size_t count_reaching(const float *values, size_t count, float least) {
  size_t found = 0;
  for (size_t first = 0; first < count; first += 64) found += (size_t)__builtin_popcountll(which_reach(values + first, least));
  return found;
}

/* Comparing all pairs has no branch to mispredict, and on a shortlist that beats partitioning. */
static float select_edge(const float values[FM_SHORTLIST], const float *weights, size_t count,
                         float target) {
  enum { AT_ONCE = 4 };
  floats most = spread(-INFINITY);
  for (size_t first = 0; first < count; first += AT_ONCE * LANES) {
    floats own[AT_ONCE], ahead[AT_ONCE] = {{0}, {0}, {0}, {0}};
    UNROLL for (size_t k = 0; k < AT_ONCE; k++) own[k] = load_floats(values + first + k * LANES);
    for (size_t other = 0; other < count; other++) {
      UNROLL for (size_t k = 0; k < AT_ONCE; k++) ahead[k] +=
          only_where(own[k] < values[other], spread(weights[other]));
    }
    UNROLL for (size_t k = 0; k < AT_ONCE; k++) {
      ints listed = (ints)lane_numbers() + (int)(first + k * LANES) < (int)count;
      words kept = pick(ahead[k] < target, (words)-own[k], (words)most);
      most = greater(most, (floats)pick(listed, kept, (words)most));
    }
  }
  return -greatest(most);
}
