/* Decides which noise each position of a response is drawn with. */
#include "detect/key_test.h"
#include "logits/draw.h"
#include "sample/history.h"
#include "sample/options.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* What has happened at the position that is being drawn. */
typedef struct {
  bool chosen;
  fm_drawn drawn;
  bool digits_refused; /* The keyed token has been masked, so that noise is used up. */
  bool biased, biased_a_choice;
} open_position;

struct flipmark_sampler {
  const flipmark_key *key;
  flipmark_sampler_options options;
  fm_secret fresh;
  fm_history history;
  open_position open;
  fm_workspace work;
};

flipmark_status flipmark_sampler_reseed(flipmark_sampler *sampler, const uint64_t *seed) {
  REQUIRE(sampler);
  fm_secret fresh = {{0}};
  if (seed) {
    fresh.words[0] = (uint32_t)*seed;
    fresh.words[1] = (uint32_t)(*seed >> 32);
  } else {
    TRY(fm_random_bytes(&fresh, sizeof fresh));
  }
  sampler->fresh = fresh;
  sampler->options.seeded = seed;
  sampler->options.seed = seed ? *seed : 0;
  return FLIPMARK_OK;
}

flipmark_status flipmark_sampler_reset(flipmark_sampler *sampler) {
  REQUIRE(sampler);
  TRY(flipmark_sampler_reseed(sampler, sampler->options.seeded ? &sampler->options.seed : NULL));
  sampler->open = (open_position){0};
  return fm_history_start(&sampler->history);
}

flipmark_status flipmark_sampler_new(const flipmark_key *key,
                                     const flipmark_sampler_options *options,
                                     flipmark_sampler **sampler) {
  static const flipmark_sampler_options defaults = FLIPMARK_SAMPLER_DEFAULTS;
  REQUIRE(sampler);
  *sampler = NULL;
  if (!options) options = &defaults;
  TRY(fm_check_sampler_options(key, options));
  const fm_backend *backend;
  TRY(fm_backend_choose(&backend));
  flipmark_sampler *made = malloc(sizeof *made);
  if (!made) return FAIL_MEMORY();
  *made = (flipmark_sampler){
      .key = key,
      .options = *options,
      .history = {.key = key, .backend = backend, .variant = (uint32_t)MAX(options->payload, 0)},
      .work = {.backend = backend}};
  flipmark_status status = flipmark_sampler_reset(made);
  if (status) flipmark_sampler_free(made);
  *sampler = status ? NULL : made;
  return status;
}

flipmark_status flipmark_sampler_clone(const flipmark_sampler *sampler, flipmark_sampler **clone) {
  REQUIRE(sampler);
  REQUIRE(clone);
  *clone = NULL;
  flipmark_sampler *made = malloc(sizeof *made);
  if (!made) return FAIL_MEMORY();
  *made = *sampler;
  made->work = (fm_workspace){.backend = sampler->work.backend};
  flipmark_status status = fm_history_copy(&sampler->history, &made->history);
  if (status) flipmark_sampler_free(made);
  *clone = status ? NULL : made;
  return status;
}

void flipmark_sampler_free(flipmark_sampler *sampler) {
  if (!sampler) return;
  fm_history_free(&sampler->history);
  fm_workspace_free(&sampler->work);
  fm_wipe(sampler, sizeof *sampler);
  free(sampler);
}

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
  return fm_history_now(&sampler->history)->surprisal < sampler->options.warm_up_bits;
}

static bool noise_is_keyed(const flipmark_sampler *sampler) {
  const fm_step *now = fm_history_now(&sampler->history);
  if (!has_context(sampler) || sampler->key->info.biases_logits) return false;
  if (now->context_repeats || sampler->open.digits_refused) return false;
  return sampler->key->info.seed_bits ? now->block_start != FM_NO_BLOCK : !is_warming_up(sampler);
}

static void plan_draw(const flipmark_sampler *sampler, fm_draw *draw) {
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
  draw->wants_choice = noise_is_keyed(sampler);
  if (draw->wants_choice) add_key_to_draw(sampler, draw);
}

static flipmark_status check_row(flipmark_sampler *sampler, const fm_row *row) {
  const fm_scheme *scheme = sampler->key->scheme;
  if (scheme->check_row) TRY(scheme->check_row(&sampler->key->info, row));
  size_t last = (size_t)sampler->open.drawn.token;
  if (scheme->noise_serves_once && sampler->open.chosen &&
      !fm_row_offers_id_between(row, last, last + 1))
    sampler->open.digits_refused = true;
  return FLIPMARK_OK;
}

flipmark_status flipmark_sampler_choose(flipmark_sampler *sampler, const flipmark_logits *logits,
                                        flipmark_token *token) {
  REQUIRE(sampler);
  REQUIRE(token);
  *token = -1;
  fm_row row;
  TRY(fm_row_open(&sampler->work, logits, sampler->options.temperature, &row));
  if (sampler->key) TRY(check_row(sampler, &row));
  fm_draw draw;
  plan_draw(sampler, &draw);
  fm_drawn drawn;
  TRY(fm_draw_token(&sampler->work, &row, &draw, &sampler->options, &drawn));
  sampler->open.chosen = true;
  sampler->open.drawn = drawn;
  *token = drawn.token;
  return FLIPMARK_OK;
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
    flipmark_logits row = *first_row;
    row.values = (const char *)row.values + (ptrdiff_t)i * row_stride;
    tokens[i] = -1;
    flipmark_status status = flipmark_sampler_choose(samplers[i], &row, &tokens[i]);
    if (!status || first_failure) continue;
    first_failure = status;
    snprintf(message, sizeof message, "row %zu: %.200s", i, flipmark_last_error());
  }
  if (first_failure) fm_set_error("%s", message);
  return first_failure;
}

flipmark_status flipmark_sampler_accept(flipmark_sampler *sampler, flipmark_token token) {
  REQUIRE(sampler);
  TRY(fm_check_ids(&token, 1));
  const open_position *open = &sampler->open;
  bool drawn = open->chosen && open->drawn.token == token, forced = open->chosen && !drawn;
  bool marked = (drawn && open->drawn.had_choice) || (open->biased_a_choice && !forced);
  TRY(fm_history_push(&sampler->history, token, drawn ? open->drawn.surprisal : 0, marked));
  sampler->open = (open_position){0};
  return FLIPMARK_OK;
}

flipmark_status flipmark_sampler_sample(flipmark_sampler *sampler, const flipmark_logits *logits,
                                        flipmark_token *token) {
  TRY(flipmark_sampler_choose(sampler, logits, token));
  return flipmark_sampler_accept(sampler, *token);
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

flipmark_status flipmark_sampler_rollback(flipmark_sampler *sampler, size_t count) {
  REQUIRE(sampler);
  if (count > sampler->history.count)
    return FAIL(ARGUMENT, "cannot roll back %zu tokens, since only %zu were accepted", count,
                sampler->history.count);
  fm_history_drop(&sampler->history, count);
  sampler->open = (open_position){0};
  return FLIPMARK_OK;
}

const flipmark_token *flipmark_sampler_tokens(const flipmark_sampler *sampler, size_t *count) {
  *count = sampler->history.count;
  return fm_history_tokens(&sampler->history);
}

void flipmark_sampler_start_visible(flipmark_sampler *sampler) {
  fm_history_start_visible(&sampler->history);
}

flipmark_status flipmark_sampler_receipt(const flipmark_sampler *sampler,
                                         flipmark_receipt *receipt) {
  REQUIRE(sampler);
  CHECK_SIZE(receipt, flipmark_receipt);
  const fm_history *history = &sampler->history;
  const fm_step *now = fm_history_now(history);
  size_t count = history->count - now->visible_start;
  *receipt = (flipmark_receipt){sizeof *receipt, count, now->marked, 0, 0, FLIPMARK_NO_EVIDENCE};
  if (!sampler->key) return FLIPMARK_OK;
  fm_key_test test = {.backend = history->backend};
  fm_outcome outcome;
  fm_key_test_set_text(&test, fm_history_tokens(history) + now->visible_start, count);
  flipmark_status status = fm_key_test_set_key(&test, sampler->key);
  if (!status) status = fm_key_test_variant(&test, history->variant, &outcome);
  if (!status) {
    double ln_p = MIN(outcome.ln_p + fm_key_test_ln_price(&test), 0);
    receipt->scored = outcome.scored;
    receipt->log10_p = ln_p / M_LN10;
    receipt->verdict = fm_verdict(ln_p, outcome.scored, FLIPMARK_DEFAULT_ALPHA);
  }
  fm_key_test_free(&test);
  return status;
}
