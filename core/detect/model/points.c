#include "detect/model/points.h"

#include <math.h>
#include <string.h>

enum { POINTS_A_NAT = 3, MOST_CONVOLVED = 2048 };

static const double MOST_LN_ODDS = 6, FIRST_LN_EDGE = -8.5, LN_BIN_WIDTH = 0.35, NEGLIGIBLE = 1e-32;

/* A token wins when its wait is short beside its rivals', and the model's odds say how short. The
 * model may be wrong, so that step is smoothed: under the mark, a wait and a rest are likelier by
 *
 *   1 / (1 + e^SHIFT odds^-LEAN (1 - e^-wait)^WAIT_POWER rest^-REST_POWER)
 *
 * up to a factor, and but for a share of positions that are not marked at all. A position that is
 * less trusted counts for less, and so do a text's first: some are warm-up, and the model has had
 * little to go on. These constants decide power alone, never validity. bench/fit_points.py fits
 * them. */
static const double SHIFT = 1.34, LEAN = 1.94, WAIT_POWER = 1.73, REST_POWER = 0.93,
                    UNMARKED_SHARE = 0.01;
static const double SCALES[FM_TRUSTS] = {0.05, 0.38, 0.51, 0.66, 1};
enum { FIRST_AGE = 8, SECOND_AGE = 24 };

static double ln_edge(double bin) { return FIRST_LN_EDGE + (bin - 1) * LN_BIN_WIDTH; }

static size_t bin_of(double time) {
  double bin = floor((log(time) - FIRST_LN_EDGE) / LN_BIN_WIDTH) + 1;
  return bin > 0 ? (size_t)MIN(bin, FM_BINS - 1) : 0;
}

static double chance_of_bin(size_t bin) {
  double start = bin ? exp(ln_edge((double)bin)) : 0,
         end = bin + 1 < FM_BINS ? exp(ln_edge((double)bin + 1)) : INFINITY;
  return exp(-start) * -expm1(start - end);
}

typedef struct {
  double chance, wait_factor, rest_factor;
} bin_facts;

/* Fills in the classes of every trust for one value of the odds. */
static void fill_classes(fm_class kinds[FM_TRUSTS], double ln_odds, const bin_facts bins[FM_BINS]) {
  double ratios[FM_BINS][FM_BINS], mean = 0, factor = exp(SHIFT - LEAN * ln_odds);
  for (size_t wait = 0; wait < FM_BINS; wait++) {
    for (size_t rest = 0; rest < FM_BINS; rest++) {
      ratios[wait][rest] = 1 / (1 + factor * bins[wait].wait_factor * bins[rest].rest_factor);
      mean += bins[wait].chance * bins[rest].chance * ratios[wait][rest];
    }
  }
  for (size_t trust = 0; trust < FM_TRUSTS; trust++)
    kinds[trust] = (fm_class){.least = FM_POINT_VALUES};
  for (size_t wait = 0; wait < FM_BINS; wait++) {
    for (size_t rest = 0; rest < FM_BINS; rest++) {
      double nats = log(UNMARKED_SHARE + (1 - UNMARKED_SHARE) * ratios[wait][rest] / mean);
      for (size_t trust = 0; trust < FM_TRUSTS; trust++) {
        fm_class *kind = &kinds[trust];
        double place = POINTS_A_NAT * SCALES[trust] * nats - FM_LEAST_POINTS + 0.5;
        int index = (int)MIN(MAX(place, 0), FM_POINT_VALUES - 1);
        kind->points[wait][rest] = (int8_t)(index + FM_LEAST_POINTS);
        kind->chances[index] += bins[wait].chance * bins[rest].chance;
        kind->least = MIN(kind->least, index);
        kind->most = MAX(kind->most, index);
      }
    }
  }
}

void fm_points_fill(fm_points *table) {
  bin_facts bins[FM_BINS];
  for (size_t bin = 0; bin < FM_BINS; bin++) {
    double middle = exp(ln_edge((double)bin + 0.5));
    bins[bin] =
        (bin_facts){chance_of_bin(bin), pow(-expm1(-middle), WAIT_POWER), pow(middle, -REST_POWER)};
  }
  for (size_t i = 0; i < FM_ODDS; i++)
    fill_classes(&table->classes[i * FM_TRUSTS], MOST_LN_ODDS * (2 * (double)i / (FM_ODDS - 1) - 1),
                 bins);
}

size_t fm_class_of(double ln_odds, double trust, size_t position) {
  size_t odds = (size_t)round((FM_ODDS - 1) * (fmin(fmax(ln_odds / MOST_LN_ODDS, -1), 1) + 1) / 2);
  double age = position < FIRST_AGE ? 0.5 : position < SECOND_AGE ? 0.75 : 1;
  return odds * FM_TRUSTS + (size_t)lround((FM_TRUSTS - 1) * age * trust);
}

int fm_points_for(const fm_class *kind, double wait, double rest) {
  return kind->points[bin_of(wait)][bin_of(rest)];
}

double fm_class_cumulant(const fm_class *kind, double tilt) {
  double sum = 0, step = exp(tilt);
  for (int i = kind->most; i >= kind->least; i--) sum = sum * step + kind->chances[i];
  return log(sum) + tilt * (kind->least + FM_LEAST_POINTS);
}

/* Any tilt gives a bound, and the text may choose it. */
static double chernoff_bound(const fm_total_law *law, long total) {
  double best = 0;
  for (int step = 0; step < 32; step++) {
    double tilt = exp2(-step / 3.0), bound = -tilt * (double)total;
    for (size_t i = 0; i < FM_CLASSES; i++)
      if (law->counts[i])
        bound += (double)law->counts[i] * fm_class_cumulant(&law->table->classes[i], tilt);
    best = MIN(best, bound);
  }
  return best;
}

static void add_scaled(double *restrict to, const double *restrict from, size_t count,
                       double scale) {
  for (size_t i = 0; i < count; i++) to[i] += scale * from[i];
}

static flipmark_status add_position(fm_total_law *law, const fm_class *kind) {
  size_t length = law->length + (size_t)(kind->most - kind->least), first = 0;
  TRY(fm_buffer_grow(&law->tails, (law->length + length) * sizeof(double)));
  double *before = law->tails.data,
         *after = memset(before + law->length, 0, length * sizeof(double));
  for (int i = kind->least; i <= kind->most; i++)
    if (kind->chances[i] > 0)
      add_scaled(after + i - kind->least, before, law->length, kind->chances[i]);
  while (after[first] < NEGLIGIBLE) law->lost += after[first++];
  while (after[length - 1] < NEGLIGIBLE) law->lost += after[--length];
  law->first += kind->least + FM_LEAST_POINTS + (long)first;
  law->length = length - first;
  memmove(before, after + first, law->length * sizeof(double));
  return FLIPMARK_OK;
}

static flipmark_status convolve(fm_total_law *law) {
  TRY(fm_buffer_grow(&law->tails, sizeof(double)));
  *(double *)law->tails.data = 1;
  law->first = 0;
  law->length = 1;
  law->lost = 0;
  for (size_t i = FM_CLASSES; i--;) /* The narrowest first. */
    for (size_t left = law->counts[i]; left--;) TRY(add_position(law, &law->table->classes[i]));
  double *tails = law->tails.data, tail = law->lost;
  for (size_t i = law->length; i--;) tails[i] = tail += tails[i];
  law->convolved = true;
  return FLIPMARK_OK;
}

flipmark_status fm_total_ln_tail(fm_total_law *law, long total, double *ln_p) {
  size_t positions = 0;
  for (size_t i = 0; i < FM_CLASSES; i++) positions += law->counts[i];
  if (positions <= MOST_CONVOLVED) {
    if (!law->convolved) TRY(convolve(law));
    size_t index = (size_t)MAX(total - law->first, 0);
    double tail = index < law->length ? ((double *)law->tails.data)[index] : law->lost;
    *ln_p = index ? MIN(log(tail), 0) : 0;
    if (index < law->length && tail > 1e3 * law->lost) return FLIPMARK_OK;
  }
  *ln_p = chernoff_bound(law, total);
  return FLIPMARK_OK;
}
