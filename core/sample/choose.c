/* Decides which noise each position of a response is drawn with. */
#include "sample/sampler.h"

#include <float.h>
#include <stdio.h>

static bool has_context(const flipmark_sampler *sampler) {
  return sampler->key && sampler->history.count >= sampler->key->info.context;
}

static void add_key_to_draw(const flipmark_sampler *sampler, fm_draw *draw) {
  const fm_history *history = &sampler->history;
  const flipmark_key *key = sampler->key;
  fm_position at = {&key->info, key->info.seed_bits ? &history->block_secret : &key->secret,
                    history->variant,
                    fm_history_tokens(history) + history->count - key->info.context,
                    (uint32_t)history->count - fm_history_now(history)->block_start};
  key->scheme->draw(&at, draw);
}

static bool is_warming_up(const flipmark_sampler *sampler) {
  const fm_step *now = fm_history_now(&sampler->history);
  double before = 0; /* Only the words that are signed set a signature apart. */
  if (sampler->sender.key)
    before =
        fm_history_step(&sampler->history, MAX(now->visible_start, sampler->inherited))->surprisal;
  return now->surprisal - before < sampler->options.warm_up_bits;
}

static bool noise_is_keyed(const flipmark_sampler *sampler) {
  const fm_step *now = fm_history_now(&sampler->history);
  if (!has_context(sampler) || now->context_repeats || sampler->open.noise_used_up) return false;
  return sampler->key->info.seed_bits ? now->block_start != FM_NO_BLOCK : !is_warming_up(sampler);
}

void fm_sampler_plan(const flipmark_sampler *sampler, fm_draw *draw) {
  const flipmark_key *key = sampler->key;
  *draw = (fm_draw){
      .permute_and_flip =
          (key ? key->scheme->rule : sampler->options.rule) != FLIPMARK_RULE_SOFTMAX,
      .noise = fm_stream_at(&sampler->fresh, FM_RACE, (uint32_t)sampler->history.count, NULL, 0)};
  if (!key) return;
  if (key->info.biases_logits) {
    if (has_context(sampler) && !sampler->open.biased) add_key_to_draw(sampler, draw);
    return;
  }
  draw->wants_surprisal = key->info.seed_bits || is_warming_up(sampler);
  draw->wants_choice = key->info.words ? !is_warming_up(sampler) : noise_is_keyed(sampler);
  if (draw->wants_choice && !key->info.words) add_key_to_draw(sampler, draw);
}

static fm_pick pick_on_clocks(const fm_cut *cut, const fm_draw *draw) {
  return (fm_pick){.winner = fm_word_race_pick(cut, draw)};
}

void fm_sampler_race_on_clocks(flipmark_sampler *sampler, fm_draw *draw) {
  fm_word_race *race = &sampler->race;
  race->units = fm_units_of(sampler);
  race->transcript = &sampler->transcript;
  race->clocks = &sampler->clocks;
  race->variant = sampler->history.variant;
  race->sending = sampler->sender.key ? fm_sending_now(&sampler->sender, race->transcript) : NULL;
  draw->pick = pick_on_clocks;
  draw->picker = race;
}

static flipmark_status check_row(flipmark_sampler *sampler, const fm_row *row) {
  const fm_scheme *scheme = sampler->key->scheme;
  if (scheme->check_row) TRY(scheme->check_row(&sampler->key->info, row));
  size_t last = (size_t)sampler->open.drawn.token;
  if (scheme->noise_serves_once && sampler->open.chosen &&
      !fm_row_offers_id_between(row, last, last + 1))
    sampler->open.noise_used_up = true;
  return FLIPMARK_OK;
}

/* `work` need not be the sampler's own. */
static flipmark_status choose(flipmark_sampler *sampler, fm_workspace *work,
                              const flipmark_logits *logits, flipmark_token *token) {
  fm_row row;
  TRY(fm_row_open(work, logits, sampler->options.temperature, &row));
  if (sampler->key) TRY(check_row(sampler, &row));
  fm_draw draw;
  fm_sampler_plan(sampler, &draw);
  if (fm_marks_words(sampler) && draw.wants_choice) fm_sampler_race_on_clocks(sampler, &draw);
  fm_drawn drawn;
  TRY(fm_draw_token(work, &row, &draw, &sampler->options, &drawn));
  if (fm_marks_words(sampler)) drawn.had_choice &= sampler->race.entered && sampler->race.count;
  if (sampler->options.ensure) {
    fm_so_far so_far = fm_so_far_of(sampler);
    double asked = fm_is_greedy(&sampler->options) ? 0 : sampler->options.temperature;
    if (!sampler->ensure.was_shown) fm_ensure_see(&sampler->ensure, &row, asked);
    /* A push ends the warm-up, which at a low temperature would last for ever. */
    if (fm_ensure_steer(&sampler->ensure, &so_far, &drawn.token))
      drawn = (fm_drawn){drawn.token, sampler->options.warm_up_bits, true};
  }
  sampler->open.chosen = true;
  sampler->open.drawn = drawn;
  *token = drawn.token;
  return FLIPMARK_OK;
}

flipmark_status flipmark_sampler_choose(flipmark_sampler *sampler, const flipmark_logits *logits,
                                        flipmark_token *token) {
  REQUIRE(sampler);
  REQUIRE(token);
  *token = -1;
  return choose(sampler, &sampler->work, logits, token);
}

flipmark_status flipmark_sampler_show_uncut(flipmark_sampler *sampler,
                                            const flipmark_logits *logits, double temperature) {
  REQUIRE(sampler);
  if (!sampler->options.ensure) return FLIPMARK_OK;
  if (!(temperature >= 0))
    return FAIL(ARGUMENT, "the temperature is %g, but must be 0 or more", temperature);
  fm_row row;
  TRY(fm_row_open(&sampler->work, logits, 1, &row));
  fm_ensure_see(&sampler->ensure, &row, temperature);
  sampler->ensure.was_shown = true;
  return FLIPMARK_OK;
}

void flipmark_sampler_constrain(flipmark_sampler *sampler, bool constrained) {
  sampler->ensure.constrained = constrained;
}

/* The rows share the first sampler's workspace, so that it stays in the cache. */
static flipmark_status choose_in_batch(flipmark_sampler *const *samplers, size_t rows, size_t i,
                                       flipmark_logits row, ptrdiff_t row_stride,
                                       flipmark_token *token) {
  flipmark_sampler *sampler = samplers[i];
  REQUIRE(sampler);
  row.values = (const char *)row.values + (ptrdiff_t)i * row_stride;
  const uintptr_t next = (uintptr_t)row.values + (uintptr_t)row_stride;
  const size_t packed_bytes = row.count * (row.type == FLIPMARK_F32 ? 4 : 2);
  fm_upcoming upcoming = {next, i + 1 < rows ? next + packed_bytes : next};
  fm_workspace *work = &(samplers[0] ? samplers[0] : sampler)->work;
  work->upcoming = rows > 1 ? &upcoming : NULL;
  flipmark_status status = choose(sampler, work, &row, token);
  work->upcoming = NULL;
  return status;
}

flipmark_status flipmark_sampler_choose_batch(flipmark_sampler *const *samplers, size_t rows,
                                              const flipmark_logits *first_row,
                                              ptrdiff_t row_stride, flipmark_token *tokens) {
  if (!rows) return FLIPMARK_OK;
  REQUIRE(samplers);
  REQUIRE(tokens);
  CHECK_SIZE(first_row, flipmark_logits);
  REQUIRE(first_row->values);
  flipmark_status first_failure = FLIPMARK_OK;
  char message[256];
  for (size_t i = 0; i < rows; i++) {
    tokens[i] = -1;
    flipmark_status status = choose_in_batch(samplers, rows, i, *first_row, row_stride, &tokens[i]);
    if (!status || first_failure) continue;
    first_failure = status;
    snprintf(message, sizeof message, "row %zu: %.200s", i, flipmark_last_error());
  }
  if (first_failure) fm_set_error("%s", message);
  return first_failure;
}

flipmark_status flipmark_sampler_bias(flipmark_sampler *sampler, const flipmark_logits *logits) {
  REQUIRE(sampler);
  if (!has_context(sampler) || !sampler->key->info.biases_logits) return FLIPMARK_OK;
  fm_row row;
  TRY(fm_row_open(&sampler->work, logits, 1, &row));
  if (row.type != FLIPMARK_F32)
    return FAIL(ARGUMENT, "the bias would be rounded in half precision; convert the logits to f32");
  fm_draw draw;
  add_key_to_draw(sampler, &draw);
  row.bias = draw.bias;
  bool had_choice = fm_row_has_two_from(sampler->work.backend, &row, -FLT_MAX);
  TRY(fm_row_paint(&sampler->work, &row, &draw.green, draw.green_limit, -FLT_MAX));
  sampler->open.biased = true;
  sampler->open.biased_a_choice = had_choice;
  fm_row_write_back(&row);
  return FLIPMARK_OK;
}
