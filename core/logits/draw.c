#include "logits/draw.h"

#include <float.h>
#include <math.h>

/* Groups this far below the peak, in nats, add only their tops to a surprisal's lower bound. */
static const double SURPRISAL_DEPTH = 8;

/* A lower bound of the mass that the cut leaves, given that it left `value`. */
static double least_mass_of(const fm_cut *cut, float value) {
  const fm_row *row = cut->row;
  float floor = fm_cut_floor(cut, 2 * FM_MASS_ERROR);
  floor = MIN(floor, value);
  float passed = (float)MAX(floor, row->peak - SURPRISAL_DEPTH * row->temperature);
  passed = MIN(passed, nextafterf(row->peak, -INFINITY));
  fm_masses masses = cut->backend->sum_masses(
      row, &(fm_mass_query){.end = row->groups, .floor = floor, .passed = passed});
  return (masses.read + masses.passed_tops) * (1 - FM_MASS_ERROR);
}

static double surprisal_of(bool permute_and_flip, double level, double least_mass) {
  double own = exp(level), others = MAX(least_mass - own, DBL_MIN);
  double nats = permute_and_flip ? log(others / -expm1(-others)) : log(own + others);
  return MAX(nats - level, 0) * M_LOG2E;
}

/* Races over everything, and again among greater values for as long as top-p drops the winner. */
fm_entry fm_run_race(const fm_cut *cut, const fm_draw *draw, fm_head_start *start) {
  const fm_row *row = cut->row;
  fm_race race = {row,
                  draw->noise,
                  draw->permute_and_flip,
                  row->green || draw->bias == 0 ? NULL : &draw->green,
                  draw->green_limit,
                  fm_row_scratch(row),
                  false,
                  start,
                  0};
  fm_entry winner = cut->backend->race(&race, cut->floor);
  while (!fm_cut_keeps(cut, winner.value))
    winner = cut->backend->race(&race, nextafterf(winner.value, INFINITY));
  if (start) start->score = race.score;
  return winner;
}

/* A cut depends on the bias of every token near it, so those cannot be looked up lazily. The bias
 * only raises floors, except that top-p must weigh all that top-k leaves. */
static flipmark_status paint_for_cut(fm_workspace *work, fm_row *row, const fm_draw *draw,
                                     const flipmark_sampler_options *options) {
  float floor = row->peak;
  if (!fm_is_greedy(options)) {
    fm_cut cut = fm_cut_of(work->backend, row, options);
    if (options->top_p == 1 && !options->top_k && options->min_p == 0) return FLIPMARK_OK;
    floor = options->top_p < 1 ? cut.top_k_floor : cut.floor;
  }
  /* The margin covers the rounding of a value and its bias. */
  const double least = floor - row->bias - 0x1p-22 * (row->bias + (double)fabsf(floor));
  if (least > -FLT_MAX) TRY(fm_row_narrow(work, row, (float)least));
  TRY(fm_row_paint(work, row, &draw->green, draw->green_limit, floor));
  work->backend->raise_tops(row);
  return FLIPMARK_OK;
}

flipmark_status fm_draw_token(fm_workspace *work, fm_row *row, const fm_draw *draw,
                              const flipmark_sampler_options *options, fm_drawn *drawn) {
  const fm_backend *backend = work->backend;
  *drawn = (fm_drawn){0};
  if (draw->bias != 0) {
    drawn->had_choice = fm_row_has_two_from(backend, row, -FLT_MAX);
    row->bias = draw->bias;
    TRY(paint_for_cut(work, row, draw, options));
  }
  if (options->temperature == 0) {
    drawn->token = fm_row_argmax(backend, row);
    return FLIPMARK_OK;
  }
  fm_cut cut = fm_cut_of(backend, row, options);
  fm_pick picked =
      draw->pick ? draw->pick(&cut, draw) : (fm_pick){fm_run_race(&cut, draw, NULL), 0};
  fm_entry winner = picked.winner;
  drawn->token = winner.token;
  if (draw->wants_surprisal)
    drawn->surprisal =
        surprisal_of(draw->permute_and_flip, fm_row_level(row, winner.value),
                     picked.least_mass > 0 ? picked.least_mass : least_mass_of(&cut, winner.value));
  if (draw->wants_choice)
    drawn->had_choice = winner.value < row->peak || fm_cut_leaves_a_choice(&cut);
  return FLIPMARK_OK;
}
