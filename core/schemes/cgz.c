/* Christ, Gunn and Zamir's scheme: a token is drawn one binary digit at a time, the most
 * significant first. */
#include "schemes/scheme.h"

#include <math.h>

enum { GROUP_BITS = 8 };

static bool next_digit(const fm_draw *draw, uint32_t digit, const double mass[2]) {
  if (mass[0] == 0 || mass[1] == 0) return mass[1] > 0;
  uint64_t word = fm_stream_word(&draw->noise, (uint64_t)draw->place * FM_WORDS_A_PLACE + digit);
  return fm_uniform(word) <= mass[1] / (mass[0] + mass[1]);
}

/* Draws `digits` more digits of an index into `masses`, of which there are `count`. */
static size_t descend(const fm_draw *draw, uint32_t done, uint32_t digits, const float *masses,
                      size_t count) {
  size_t first = 0;
  for (; digits--; done++) {
    size_t half = (size_t)1 << digits;
    double mass[2] = {0};
    for (size_t i = first; i < MIN(first + half, count); i++) mass[0] += masses[i];
    for (size_t i = first + half; i < MIN(first + 2 * half, count); i++) mass[1] += masses[i];
    if (next_digit(draw, done, mass)) first += half;
  }
  return first;
}

static fm_entry draw_dense(const fm_backend *backend, const fm_row *row, float floor,
                           const fm_draw *draw) {
  float *group_masses = memset(fm_row_scratch(row), 0, row->groups * sizeof(float));
  backend->weigh(row, floor, row->peak, FM_MASS_OF_ALL, group_masses);
  uint32_t low_digits = MIN(draw->bits, GROUP_BITS), high_digits = draw->bits - low_digits;
  size_t group = descend(draw, 0, high_digits, group_masses, row->groups);

  size_t first = group * FM_GROUP, count = MIN(FM_GROUP, row->count - first);
  float masses[FM_GROUP];
  for (size_t i = 0; i < count; i++) {
    float value = fm_row_value(row, first + i);
    masses[i] =
        value < floor ? 0 : expf((float)(((double)value - row->tops[group]) / row->temperature));
  }
  size_t index = first + descend(draw, high_digits, low_digits, masses, count);
  return (fm_entry){(flipmark_token)index, fm_row_value(row, index)};
}

static fm_entry draw_from_list(const fm_row *row, float floor, const fm_draw *draw) {
  fm_entry last[2] = {{0}};
  flipmark_token prefix = 0;
  for (uint32_t digit = 0; digit < draw->bits; digit++) {
    uint32_t left = draw->bits - 1 - digit;
    double mass[2] = {0};
    for (size_t i = 0; i < row->count; i++) {
      flipmark_token id = fm_row_id(row, i);
      if (id >> left >> 1 != prefix || fm_row_value(row, i) < floor) continue;
      last[id >> left & 1] = (fm_entry){id, fm_row_value(row, i)};
      mass[id >> left & 1] += exp(fm_row_level(row, fm_row_value(row, i)));
    }
    prefix = 2 * prefix + next_digit(draw, digit, mass);
  }
  return last[prefix & 1];
}

static fm_entry pick(const fm_cut *cut, const fm_draw *draw) {
  float floor = fm_cut_floor(cut, 0);
  return cut->row->ids ? draw_from_list(cut->row, floor, draw)
                       : draw_dense(cut->backend, cut->row, floor, draw);
}

static void draw(const fm_position *at, fm_draw *draw) {
  draw->noise = fm_position_stream(at, FM_DIGITS);
  draw->pick = pick;
  draw->bits = at->settings->bits;
  draw->place = at->place;
}

static flipmark_status check_row(const flipmark_key_info *settings, const fm_row *row) {
  if (!fm_row_offers_id_between(row, (size_t)1 << settings->bits, FLIPMARK_TOKEN_LIMIT))
    return FLIPMARK_OK;
  return FAIL(ARGUMENT,
              "the logits offer ids that do not fit this key's %u bits; mask them, or make a key "
              "for this vocabulary",
              settings->bits);
}

static fm_scorer *scorer(const fm_backend *backend) { return backend->score_digits; }

static fm_law law(const flipmark_key_info *settings, const fm_imported *mark) {
  (void)mark;
  return fm_gamma_law(settings->bits);
}

const fm_scheme fm_cgz = {
    .name = "cgz",
    .number = 5,
    .settings = 1 << FM_SEED_BITS | 1 << FM_BITS,
    .always_seeded = true,
    .draw = draw,
    .check_row = check_row,
    .rule = FLIPMARK_RULE_SOFTMAX,
    .noise_serves_once = true,
    .scorer = scorer,
    .law = law,
    .scores_repeats = true,
    .least_excess = 0.7,
};
