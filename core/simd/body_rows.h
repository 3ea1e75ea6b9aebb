/* Maxima and shortlists of a row. */
#pragma once

#include "simd/body_streams.h"

#include "simd/body_groups.h"

typedef enum {
  PLAINLY,
  /* A load across two cache lines takes twice as long. So all but a group's first are moved back to
   * a vector's boundary, and one more makes up for that. */
  REALIGNED,
  FETCHING_AHEAD, /* For a row that is in no cache. */
  FROM_A_COPY,
} reading;

/* A maximum can drop a NaN, but a sum of products keeps it, for one instruction in two vectors. */
INLINE float group_maximum(const char *from, reading how, floats alarms[4]) {
  enum { LOOKAHEAD = 8192 };
  const char *rest =
      how == REALIGNED ? from - ((uintptr_t)from & (sizeof(floats) - sizeof(float))) : from;
  floats most[4], last = {0};
  UNROLL for (size_t i = 0; i < FM_GROUP / LANES; i++) {
    const size_t at = i * sizeof(floats);
    if (how == FETCHING_AHEAD && at % FM_CACHE_LINE == 0) fm_prefetch((uintptr_t)from + at + LOOKAHEAD, 1);
    floats values = load_floats(i ? rest + at : from);
    IN_REGISTER(values);
    most[i % 4] = i < 4 ? values : greater(most[i % 4], values);
    if (i % 2) alarms[i / 2 % 4] += values * last;
    last = values;
  }
  if (how == REALIGNED) {
    last = load_floats(from + sizeof(float) * (FM_GROUP - LANES));
    most[0] = greater(most[0], last);
    alarms[0] += last;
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

/* The groups from `first` to `end` are whole, packed and f32, unless they are copied. */
INLINE void survey_groups(fm_row *row, size_t first, size_t end, reading how, fm_survey *found) {
  enum { GROUPS_AN_ALARM = 24 }; /* They are still in the first-level cache if it rings. */
  const bool copied = how == FROM_A_COPY;
  const char *values = row->values;
  float *tops = row->tops;
  for (size_t stop; first < end; first = stop) {
    stop = MIN(first + GROUPS_AN_ALARM, end);
    floats alarms[4] = {{0}, {0}, {0}, {0}};
    for (size_t group = first; group < stop; group++) {
      group_copy copy;
      const char *from = copied ? (const char *)read_group(row, group, &copy) : values + group * sizeof copy;
      tops[group] = group_maximum(from, how, alarms);
      if (copied && row->ids) survey_group_ids(row, group, found);
    }
    if (any_nan((alarms[0] + alarms[1]) + (alarms[2] + alarms[3])))
      found->has_nan |= groups_have_nan(row, first, stop);
  }
}

__attribute__((noinline)) static void survey_floats(fm_row *row, size_t groups, fm_survey *found) {
  if (row->upcoming) {
    survey_groups(row, 0, groups, FETCHING_AHEAD, found);
  } else if (sizeof(floats) < FM_CACHE_LINE && (uintptr_t)row->values % sizeof(floats)) {
    survey_groups(row, 0, groups, REALIGNED, found); /* Wider loads wait for the lines anyway. */
  } else {
    survey_groups(row, 0, groups, PLAINLY, found);
  }
}

/* Halves are compared as integers, twice as many at a time. The greatest is the greatest signed one
 * or, if that is negative, the least unsigned one. Either kind of greatest shows a NaN of its sign. */
static void survey_halves(fm_row *row, size_t groups, fm_survey *found) {
  const flipmark_type type = row->type == FLIPMARK_F16 ? FLIPMARK_F16 : FLIPMARK_BF16;
  const uint16_t infinity = type == FLIPMARK_F16 ? 0x7C00 : 0x7F80;
  const char *from = row->values;
  shorts most_of_all = {0};
  ushorts most_unsigned = {0};
  for (size_t group = 0; group < groups; group++) {
    shorts most = {0};
    ushorts least = {0}, highest = {0};
    UNROLL for (size_t i = 0; i < FM_GROUP / (2 * LANES); i++, from += sizeof most) {
      words pairs = load_words(from);
      IN_REGISTER(pairs);
      most = i ? greater_shorts(most, (shorts)pairs) : (shorts)pairs;
      least = i ? lesser_ushorts(least, (ushorts)pairs) : (ushorts)pairs;
      highest = i ? greater_ushorts(highest, (ushorts)pairs) : (ushorts)pairs;
    }
    most_of_all = greater_shorts(most_of_all, most);
    most_unsigned = greater_ushorts(most_unsigned, highest);
    const shorts tops = ((shorts)least & (most < 0)) | (most & (most >= 0));
    row->tops[group] = greatest(greater(load_halves((const char *)&tops, type), load_halves((const char *)&tops + 2 * LANES, type)));
  }
  found->has_nan |= any_nan((floats)((words)((most_of_all > (int16_t)infinity) | (most_unsigned > (uint16_t)(0x8000 | infinity))) != 0));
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
  (row->type == FLIPMARK_F32 ? survey_floats : survey_halves)(row, whole, &found);
  /* The last candidate may end with its logit, so its group is not read in place. */
  if (has_candidate_layout(row)) survey_candidates(row, whole = row->groups - 1, &found);
  survey_groups(row, whole, row->groups, FROM_A_COPY, &found);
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
