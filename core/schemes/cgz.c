/* Christ, Gunn and Zamir's scheme: a token is drawn one binary digit at a time, the most
 * significant first. */
#include "schemes/scheme.h"

#include <math.h>

enum { GROUP_BITS = 8, WORDS_A_BLOCK = 8 };

/* Groups this far below the peak, in nats, are read only if a digit hangs on them. */
static const double DEPTH = 13;

static void read_uniforms(const fm_draw *draw, double uniforms[FM_WORDS_A_PLACE]) {
  for (uint32_t first = 0; first < draw->bits; first += WORDS_A_BLOCK) {
    uint32_t halves[2 * WORDS_A_BLOCK];
    fm_stream_block(&draw->noise,
                    draw->place * (FM_WORDS_A_PLACE / WORDS_A_BLOCK) + first / WORDS_A_BLOCK,
                    halves);
    for (size_t i = 0; i < WORDS_A_BLOCK; i++)
      uniforms[first + i] = fm_uniform(halves[2 * i] | (uint64_t)halves[2 * i + 1] << 32);
  }
}

static bool digit_of(double uniform, double mass_of_0, double mass_of_1) {
  return uniform <= mass_of_1 / (mass_of_0 + mass_of_1);
}

static double sum_of(const float *masses, size_t first, size_t end) {
  double sums[8] = {0};
  for (; first + 8 <= end; first += 8)
    for (size_t i = 0; i < 8; i++) sums[i] += masses[first + i];
  for (; first < end; first++) sums[0] += masses[first];
  return ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
}

/* Rough masses settle most digits. When the uniform falls too near its chance for that, the groups
 * that are still in question are weighed properly. */
static size_t draw_group(const fm_cut *cut, float floor, const double *uniforms, uint32_t digits,
                         double *least_mass) {
  const fm_row *row = cut->row;
  float *masses = memset(fm_row_scratch(row), 0, row->groups * sizeof(float));
  fm_mass_query left = {0,     row->groups, floor, fm_row_below_peak(row, DEPTH), FM_ROUGH_MASS,
                        masses};
  const fm_masses found = cut->backend->sum_masses(row, &left);
  const double spread = FM_ROUGH_MOST / FM_ROUGH_LEAST,
               unread = FM_GROUP * FM_ROUGH_MOST * found.passed_tops;
  /* The peak's own weight is never too great by a chord's error. */
  *least_mass = 1 + MAX(found.read * FM_ROUGH_LEAST - 1, 0) / FM_ROUGH_MOST;
  for (; digits--; uniforms++) {
    const size_t middle = left.first + ((size_t)1 << digits);
    if (middle >= left.end) continue;
    double lower = sum_of(masses, left.first, middle), upper = sum_of(masses, middle, left.end);
    if (left.measure == FM_ROUGH_MASS && digit_of(*uniforms, lower, spread * upper + unread) !=
                                             digit_of(*uniforms, spread * lower + unread, upper)) {
      left.measure = FM_MASS;
      left.passed = -INFINITY;
      cut->backend->sum_masses(row, &left);
      lower = sum_of(masses, left.first, middle);
      upper = sum_of(masses, middle, left.end);
    }
    *(digit_of(*uniforms, lower, upper) ? &left.first : &left.end) = middle;
  }
  return left.first;
}

static fm_pick draw_dense(const fm_cut *cut, float floor, const double *uniforms, uint32_t bits) {
  uint32_t digits = MIN(bits, GROUP_BITS);
  double least_mass;
  const size_t group = draw_group(cut, floor, uniforms, bits - digits, &least_mass);
  float weights[FM_GROUP];
  cut->backend->list_weights(cut->row, group, floor, weights);
  size_t place = 0;
  for (uniforms += bits - digits; digits--; uniforms++) {
    const size_t half = (size_t)1 << digits, middle = place + half;
    place += half * digit_of(*uniforms, sum_of(weights, place, middle),
                             sum_of(weights, middle, middle + half));
  }
  const size_t index = group * FM_GROUP + place;
  return (fm_pick){{(flipmark_token)index, fm_row_value(cut->row, index)}, least_mass};
}

static fm_pick draw_from_list(const fm_row *row, float floor, const double *uniforms,
                              uint32_t bits) {
  fm_entry last[2] = {{0}};
  flipmark_token prefix = 0;
  for (; bits--; uniforms++) {
    double mass[2] = {0};
    for (size_t i = 0; i < row->count; i++) {
      flipmark_token id = fm_row_id(row, i);
      if (id >> bits >> 1 != prefix || fm_row_value(row, i) < floor) continue;
      last[id >> bits & 1] = (fm_entry){id, fm_row_value(row, i)};
      mass[id >> bits & 1] += exp(fm_row_level(row, fm_row_value(row, i)));
    }
    prefix = 2 * prefix + digit_of(*uniforms, mass[0], mass[1]);
  }
  return (fm_pick){.winner = last[prefix & 1]};
}

static fm_pick pick(const fm_cut *cut, const fm_draw *draw) {
  double uniforms[FM_WORDS_A_PLACE] = {0};
  read_uniforms(draw, uniforms);
  float floor = fm_cut_floor(cut, 0);
  return cut->row->ids ? draw_from_list(cut->row, floor, uniforms, draw->bits)
                       : draw_dense(cut, floor, uniforms, draw->bits);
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
