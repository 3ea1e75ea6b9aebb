#include "sample/shortlist.h"

_Static_assert(sizeof(fm_stream) == sizeof(((fm_plan *)0)->noise), "a plan holds whole streams");
_Static_assert(FM_LISTED - FM_MOST_CANDIDATES > 0, "every candidate lies above a list's edge");

flipmark_status fm_sampler_replay(flipmark_sampler *sampler, flipmark_token token, double surprisal,
                                  bool marked) {
  sampler->open = (fm_open_position){.chosen = true, .drawn = {token, surprisal, marked}};
  return flipmark_sampler_accept(sampler, token);
}

static fm_plan plan_of(const flipmark_sampler *sampler, const fm_draw *draw) {
  const flipmark_sampler_options *options = &sampler->options;
  const bool words = fm_marks_words(sampler);
  /* A word key always wants the rest, since a draft's real surprisal may end the warm-up. */
  fm_plan plan = {.temperature = options->temperature,
                  .top_p = options->top_p,
                  .min_p = options->min_p,
                  .top_k = options->top_k,
                  .green_limit = draw->green_limit,
                  .bias = draw->bias,
                  .permute_and_flip = draw->permute_and_flip,
                  .wants_draw = !words || !draw->wants_choice,
                  .wants_surprisal = draw->wants_surprisal,
                  .wants_choice = words || draw->wants_choice,
                  .wants_list = words || options->ensure,
                  .wants_rest = words};
  memcpy(plan.noise, &draw->noise, sizeof plan.noise);
  memcpy(plan.green, &draw->green, sizeof plan.green);
  return plan;
}

flipmark_status fm_shortlist_plan(flipmark_sampler *sampler, const flipmark_token *drafts,
                                  size_t count, fm_plan *plans) {
  TRY(fm_check_ids(drafts, count));
  const size_t position = sampler->history.count;
  flipmark_status status = FLIPMARK_OK;
  for (size_t i = 0; i <= count && !status; i++) {
    fm_draw draw;
    fm_sampler_plan(sampler, &draw);
    plans[i] = plan_of(sampler, &draw);
    if (i < count) status = fm_sampler_push(sampler, drafts[i], 0, false);
  }
  if (count) fm_sampler_cut(sampler, position);
  return status;
}

/* A plan that was made after drafts took them to have no surprisal. */
static bool still_holds(const fm_plan *plan, const fm_draw *draw) {
  return plan->temperature == 0 || (memcmp(plan->noise, &draw->noise, sizeof plan->noise) == 0 &&
                                    plan->wants_surprisal >= draw->wants_surprisal);
}

static flipmark_logits logits_of(const flipmark_token *tokens, const float *values, int count) {
  return (flipmark_logits){
      .size = sizeof(flipmark_logits), .values = values, .count = (size_t)count, .ids = tokens};
}

/* Gives -1 for a flat row, whose pool is drawn under noise that the device was not told of. */
static flipmark_status race_on_list(flipmark_sampler *sampler, fm_draw *draw,
                                    const fm_shortlist *list, fm_drawn *drawn) {
  const flipmark_logits logits = logits_of(list->tokens, list->values, list->count);
  fm_row row;
  TRY(fm_row_open(&sampler->work, &logits, sampler->options.temperature, &row));
  fm_sampler_race_on_clocks(sampler, draw);
  fm_word_race *race = &sampler->race;
  fm_cut cut = {sampler->work.backend, &row, sampler->options.top_p, list->floor, list->floor};
  fm_entry winner = fm_word_race_pick(&cut, draw);
  if (race->pool_winner) {
    race->entered = false;
    drawn->token = -1;
    return FLIPMARK_OK;
  }
  /* That entered the right runners, but top-p is a share of a mass that only the device knows. */
  if (cut.top_p < 1) {
    for (size_t i = 0; i < race->count; i++) race->runners[i].now_used = race->runners[i].used;
    cut.top_p = 1;
    cut.floor = list->least_kept;
    winner = fm_word_race_pick(&cut, draw);
  }
  *drawn =
      (fm_drawn){winner.token, 0, race->count && (winner.value < row.peak || list->has_choice)};
  return FLIPMARK_OK;
}

/* The winner alone is offered to the sampler, so that `ensure` has its usual say. */
static flipmark_status settle(flipmark_sampler *sampler, const fm_shortlist *list, fm_drawn drawn,
                              flipmark_token *token) {
  const flipmark_sampler_options *options = &sampler->options;
  const flipmark_logits uncut = logits_of(list->tokens, list->values, list->count),
                        winner = logits_of(&drawn.token, &(float){0}, 1);
  const bool was_shown = sampler->ensure.was_shown;
  if (!was_shown)
    TRY(flipmark_sampler_show_uncut(sampler, &uncut,
                                    fm_is_greedy(options) ? 0 : options->temperature));
  flipmark_status status = flipmark_sampler_choose(sampler, &winner, token);
  sampler->ensure.was_shown = was_shown;
  /* With one token on offer, only `ensure` can have had a choice. */
  if (!status && !sampler->open.drawn.had_choice) sampler->open.drawn = drawn;
  return status;
}

flipmark_status fm_shortlist_choose(flipmark_sampler *sampler, const fm_plan *plan,
                                    const fm_shortlist *list, flipmark_token *token) {
  *token = -1;
  fm_draw draw;
  fm_sampler_plan(sampler, &draw);
  /* Runners that an earlier choice entered here may be missing from this list. */
  if (!list->is_usable || !still_holds(plan, &draw) || sampler->race.entered) return FLIPMARK_OK;
  const bool races = plan->temperature != 0;
  fm_drawn drawn = {list->drawn, races && draw.wants_surprisal ? list->surprisal : 0,
                    (draw.wants_choice || draw.bias != 0) && list->has_choice};
  if (races && fm_marks_words(sampler) && draw.wants_choice)
    TRY(race_on_list(sampler, &draw, list, &drawn));
  return drawn.token < 0 ? FLIPMARK_OK : settle(sampler, list, drawn, token);
}
