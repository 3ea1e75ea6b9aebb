#include "stats/spans.h"

#include <math.h>

/* These decide only where spans are drawn. bench/spans.c measures what they give. */

/* A gap is this many deviations below its passage, and this many nats likelier unmarked. */
static const double DULL = 2.95, GAP_NATS = 1;
/* The nats that a piece must hold to be a span. */
static const double LEAST_GAIN = 6.5;
/* A mark is this much likelier to end with the text than at any one other place. */
static const double EDGE_WEIGHT = 100;
/* The chance that the mark has ended before a span does, and before the span less its slack. */
static const double LIKELY = 0.45, RISK = 0.012;
/* A passage with fewer nats may owe its verdict to lucky neighbours, so inside a text it takes less
 * risk. */
static const double AMPLE_GAIN = 40;

enum { REACH = 256 };
/* An end that is this many nats less likely than another has no weight. */
static const double NEGLIGIBLE = 12;

typedef struct {
  const fm_scores *scores;
  const fm_surroundings *around;
  fm_tilt tilt;
  double risk;
  double mean, deviation, skew; /* Of the passage's scores. */
} drawing;

/* How much likelier the scores are if marked, in nats. */
static double gain_of(const drawing *draw, size_t start, size_t end) {
  return draw->tilt.slope * fm_sum_of(draw->scores, start, end) -
         draw->tilt.cost * (double)(end - start);
}

static void measure(drawing *draw, fm_stretch passage) {
  double squares = 0, cubes = 0, count = (double)(passage.end - passage.start);
  double mean = draw->mean;
  for (size_t i = passage.start; i < passage.end; i++) {
    double off = fm_sum_of(draw->scores, i, i + 1) - mean;
    squares += off * off;
    cubes += off * off * off;
  }
  draw->deviation = sqrt(squares / count);
  draw->skew = squares > 0 ? cubes / (squares * draw->deviation) : 0;
}

/* ---- Gaps ---- */

/* A quick look, which most strong passages pass: a gap needs a sentence that is likelier unmarked.
 */
static bool may_have_gap(const drawing *draw, fm_stretch passage) {
  size_t length = draw->around->sentence, dull = 0;
  double limit = draw->tilt.cost * (double)length / draw->tilt.slope;
  for (size_t at = passage.start; length && at + length <= passage.end; at++)
    dull += fm_sum_of(draw->scores, at, at + length) < limit;
  return dull;
}

/* The sum under which this many scores are likelier unmarked, and too dull for this passage. */
static double gap_sum(const drawing *draw, size_t length) {
  double count = (double)length;
  /* Cornish and Fisher's correction: a sum of scores with a long upper tail is seldom far down. */
  double skew = MIN(MAX(draw->skew, -1), 2) / sqrt(count),
         dull = DULL - skew * (DULL * DULL - 1) / 6;
  return MIN((draw->tilt.cost * count - GAP_NATS) / draw->tilt.slope,
             draw->mean * count - dull * draw->deviation * sqrt(count));
}

/* The first run of dull windows, of a sentence or of two, or an empty stretch at `end`. */
static fm_stretch next_gap(const drawing *draw, size_t start, size_t end) {
  const size_t lengths[2] = {draw->around->sentence, 2 * draw->around->sentence};
  const double limits[2] = {gap_sum(draw, lengths[0]), gap_sum(draw, lengths[1])};
  fm_stretch gap = {end, end, 0};
  for (size_t at = start; at < gap.end; at++) {
    for (size_t i = 0; i < 2; i++) {
      size_t stop = at + lengths[i];
      if (stop > end || fm_sum_of(draw->scores, at, stop) >= limits[i]) continue;
      gap.end = gap.start == end ? stop : MAX(gap.end, stop);
      gap.start = MIN(gap.start, at);
    }
  }
  return gap;
}

/* The part of a gap that is likeliest to be unmarked. */
static fm_stretch core_of_gap(const drawing *draw, fm_stretch gap) {
  fm_stretch core = gap;
  double least = 0;
  for (size_t start = gap.start, end = start + 1; end <= gap.end; end++) {
    double gain = gain_of(draw, start, end);
    if (gain < least) core = (fm_stretch){start, end, 0};
    least = MIN(least, gain);
    if (gain > 0) start = end;
  }
  return core;
}

/* ---- Ends ---- */

/* One end of a span, which lies from `inner` out to `outer`, on either side of it. */
typedef struct {
  size_t inner, guess, outer;
  bool is_edge; /* `outer` is an end of the text. */
} end_range;

/* Each place is as likely to be the end as the scores up to it are to be marked. The end is drawn
 * where the mark likely still goes on, and no more than the slack past where it surely does. */
static size_t draw_end(const drawing *draw, end_range range, ptrdiff_t outward) {
  double weights[2 * REACH + 1], total = 0, peak = 0;
  const double *sums = draw->scores->sums + range.guess;
  ptrdiff_t reaches[2] = {MIN(outward * (ptrdiff_t)(range.guess - range.inner), REACH),
                          MIN(outward * (ptrdiff_t)(range.outer - range.guess), REACH)};
  for (int side = 0; side < 2; side++) {
    for (ptrdiff_t steps = 0; steps <= reaches[side]; steps++) {
      ptrdiff_t out = side ? steps : -steps;
      double gain = draw->tilt.slope * (double)outward * (sums[outward * out] - *sums) -
                    draw->tilt.cost * (double)out;
      weights[REACH + out] = gain;
      peak = MAX(peak, gain);
      if (gain < -NEGLIGIBLE) reaches[side] = steps;
    }
  }
  ptrdiff_t first = -reaches[0], last = reaches[1];
  for (ptrdiff_t out = first; out <= last; out++) {
    bool is_edge = range.is_edge && range.guess + (size_t)(outward * out) == range.outer;
    total += weights[REACH + out] =
        expf((float)(weights[REACH + out] - peak)) * (is_edge ? EDGE_WEIGHT : 1);
  }
  ptrdiff_t out = first, sure = first;
  double ended = weights[REACH + first];
  double risk = range.is_edge && range.guess == range.outer ? RISK : draw->risk;
  while (out < last && ended < LIKELY * total) {
    out++;
    if (ended < risk * total) sure = out;
    ended += weights[REACH + out];
  }
  return range.guess + (size_t)(outward * MIN(out, sure + (ptrdiff_t)draw->around->slack));
}

static fm_stretch draw_ends(const drawing *draw, fm_stretch piece, size_t least, size_t most) {
  const fm_surroundings *around = draw->around;
  end_range start = {piece.end - 1, piece.start, least,
                     around->starts_text && least == around->start},
            end = {piece.start + 1, piece.end, most, around->ends_text && most == around->end};
  return (fm_stretch){draw_end(draw, start, -1), draw_end(draw, end, 1), piece.ln_p};
}

flipmark_status fm_draw_spans(const fm_scores *scores, fm_stretch passage,
                              const fm_surroundings *around, fm_stretches *spans) {
  drawing draw = {.scores = scores, .around = around, .mean = fm_mean_of(scores, passage)};
  if (draw.mean <= scores->law.mean) return FLIPMARK_OK;
  draw.tilt = fm_tilt_to(&scores->law, draw.mean);
  double plenty = MIN(gain_of(&draw, passage.start, passage.end) / AMPLE_GAIN, 1);
  draw.risk = RISK * plenty * plenty;
  bool has_gaps = may_have_gap(&draw, passage);
  if (has_gaps) measure(&draw, passage);
  size_t least = around->start;
  for (fm_stretch piece = passage; piece.start < passage.end;) {
    fm_stretch gap = has_gaps ? next_gap(&draw, piece.start, passage.end)
                              : (fm_stretch){passage.end, passage.end, 0};
    if (gap.start < gap.end) gap = core_of_gap(&draw, gap);
    piece.end = gap.start;
    size_t most = gap.start < gap.end ? (gap.start + gap.end) / 2 : around->end;
    double gain = gain_of(&draw, piece.start, piece.end);

    fm_stretch span = gain >= LEAST_GAIN ? draw_ends(&draw, piece, least, most) : (fm_stretch){0};
    if (span.start < span.end) TRY(fm_stretches_append(spans, span));
    least = most + 1;
    piece.start = gap.end;
  }
  return FLIPMARK_OK;
}

/* The range is rounded inward to grids of 1, 2, 4... scores, and pays for every range on each. */
double fm_ln_p_of_range(const fm_scores *scores, size_t start, size_t end) {
  double ln_p = 0, grids = log2((double)scores->count) + 1;
  for (size_t step = 1; step == 1 || 4 * step <= end - start; step *= 2) {
    size_t cells = (scores->count + step - 1) / step, first = (start + step - 1) / step * step,
           last = end == scores->count ? end : end / step * step;
    double price = grids * (double)cells * (double)(cells + 1) / 2;
    double tail = scores->law.ln_tail(&scores->law, last - first, fm_sum_of(scores, first, last));
    ln_p = MIN(ln_p, tail + log(price));
  }
  return ln_p;
}
