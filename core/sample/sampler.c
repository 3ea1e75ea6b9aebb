/* A sampler's life, and the tokens that it is told of. */
#include "sample/sampler.h"
#include "detect/key_test.h"
#include "sample/options.h"

#include <stdlib.h>

/* How far below the best token `ensure` may go, in nats. */
static const double USUAL_DEPTH = 4;
/* Two responses with one opening would send one signature on the same noise, and so be alike. */
static const double SIGNED_OPENING_BITS = 32;

enum { BUFFERS = 21 };

static void list_buffers(flipmark_sampler *sampler, fm_buffer *list[BUFFERS]) {
  fm_history *history = &sampler->history;
  fm_transcript *transcript = &sampler->transcript;
  fm_clocks *clocks = &sampler->clocks;
  fm_ensure *ensure = &sampler->ensure;
  fm_buffer *all[] = {&history->tokens,
                      &history->steps,
                      &history->contexts.links,
                      &history->contexts.heads,
                      &transcript->pages,
                      &transcript->spelled,
                      &transcript->text,
                      &transcript->word_ids,
                      &clocks->dials,
                      &clocks->clocks,
                      &clocks->contexts.links,
                      &clocks->contexts.heads,
                      &ensure->ledgers,
                      &ensure->tally.totals,
                      &ensure->tally.pairs.links,
                      &ensure->tally.pairs.heads,
                      &ensure->prompt.links,
                      &ensure->prompt.heads,
                      &sampler->sender.positions,
                      &sampler->sender.seeds.links,
                      &sampler->sender.seeds.heads};
  _Static_assert(COUNT_OF(all) == BUFFERS, "every buffer is listed");
  memcpy(list, all, sizeof all);
}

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

static void close_position(flipmark_sampler *sampler) {
  sampler->open = (fm_open_position){0};
  sampler->race.entered = false;
}

void fm_sampler_cut(flipmark_sampler *sampler, size_t count) {
  fm_history_drop(&sampler->history, sampler->history.count - count);
  fm_transcript_cut(&sampler->transcript, count);
  fm_clocks_cut(&sampler->clocks, count);
  fm_ensure_cut(&sampler->ensure, count);
  fm_so_far so_far = fm_so_far_of(sampler);
  (void)fm_ensure_recount(&sampler->ensure, &so_far);
}

flipmark_status flipmark_sampler_reset(flipmark_sampler *sampler) {
  REQUIRE(sampler);
  TRY(flipmark_sampler_reseed(sampler, sampler->options.seeded ? &sampler->options.seed : NULL));
  TRY(fm_history_start(&sampler->history));
  TRY(fm_transcript_start(&sampler->transcript, "", 0));
  TRY(fm_ensure_start(&sampler->ensure));
  TRY(fm_sender_start(&sampler->sender));
  fm_sampler_cut(sampler, sampler->inherited = sampler->uncredited = 0);
  close_position(sampler);
  return FLIPMARK_OK;
}

static void set_up_ensure(flipmark_sampler *sampler) {
  const flipmark_sampler_options *options = &sampler->options;
  fm_ensure *ensure = &sampler->ensure;
  ensure->backend = sampler->history.backend;
  ensure->variant = sampler->history.variant;
  ensure->salt = sampler->key->salt;
  ensure->depth = options->ensure_depth > 0 ? options->ensure_depth : USUAL_DEPTH;
  ensure->aim =
      fm_aim_at(options->ensure, fm_key_test_ln_price(&(fm_key_test){.key = sampler->key}));
}

flipmark_status flipmark_sampler_new(const flipmark_key *key,
                                     const flipmark_sampler_options *options,
                                     flipmark_sampler **sampler) {
  REQUIRE(sampler);
  *sampler = NULL;
  flipmark_sampler_options own = FLIPMARK_SAMPLER_DEFAULTS;
  if (options) TAKE_STRUCT(&own, options, flipmark_sampler_options, vocabulary);
  TRY(fm_check_sampler_options(key, &own));
  const fm_backend *backend;
  TRY(fm_backend_choose(&backend));
  flipmark_sampler *made = calloc(1, sizeof *made);
  if (!made) return FAIL_MEMORY();
  made->key = key;
  made->options = own;
  made->history =
      (fm_history){.key = key, .backend = backend, .variant = (uint32_t)MAX(own.payload, 0)};
  made->transcript = (fm_transcript){.vocabulary = own.vocabulary,
                                     .is_kept = own.vocabulary || own.memory,
                                     .reads_words = fm_marks_words(made),
                                     .reads_layout = own.ensure};
  made->work.backend = backend;
  if (key && own.ensure) set_up_ensure(made);
  if (key && key->info.signs) {
    made->sender = (fm_sender){.key = key, .backend = backend, .signer = own.signer};
    made->options.warm_up_bits = MAX(own.warm_up_bits, SIGNED_OPENING_BITS);
  }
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
  fm_buffer *buffers[BUFFERS];
  list_buffers(made, buffers);
  flipmark_status status = FLIPMARK_OK;
  for (size_t i = 0; i < BUFFERS; i++) {
    fm_buffer shared = *buffers[i];
    *buffers[i] = (fm_buffer){0};
    if (!status && shared.data) status = fm_buffer_reserve(buffers[i], shared.capacity);
    if (buffers[i]->data) memcpy(buffers[i]->data, shared.data, shared.capacity);
  }
  if (status) flipmark_sampler_free(made);
  *clone = status ? NULL : made;
  return status;
}

void flipmark_sampler_free(flipmark_sampler *sampler) {
  if (!sampler) return;
  fm_buffer *buffers[BUFFERS];
  list_buffers(sampler, buffers);
  for (size_t i = 0; i < BUFFERS; i++) fm_buffer_free(buffers[i]);
  fm_workspace_free(&sampler->work);
  fm_wipe(sampler, sizeof *sampler);
  free(sampler);
}

static flipmark_status push_to_parts(flipmark_sampler *sampler, flipmark_token token,
                                     double surprisal, bool marked) {
  TRY(fm_word_race_record(&sampler->race, &sampler->clocks, sampler->history.count));
  TRY(fm_transcript_push(&sampler->transcript, token));
  TRY(fm_history_push(&sampler->history, token, surprisal, marked));
  TRY(fm_sender_push(&sampler->sender, &sampler->transcript));
  if (fm_page_now(&sampler->transcript)->was_hidden) flipmark_sampler_start_visible(sampler);
  /* A prompt's words are the client's, whoever it says wrote them. */
  if (sampler->history.replays) fm_sender_restart(&sampler->sender, &sampler->transcript);
  fm_so_far so_far = fm_so_far_of(sampler);
  return fm_ensure_push(&sampler->ensure, &so_far, token);
}

flipmark_status fm_sampler_push(flipmark_sampler *sampler, flipmark_token token, double surprisal,
                                bool marked) {
  size_t count = sampler->history.count;
  flipmark_status status = push_to_parts(
      sampler, token, surprisal, marked && !fm_is_control(sampler->options.vocabulary, token));
  if (status) {
    fm_sampler_cut(sampler, count);
  } else {
    close_position(sampler);
  }
  return status;
}

flipmark_status flipmark_sampler_accept(flipmark_sampler *sampler, flipmark_token token) {
  REQUIRE(sampler);
  TRY(fm_check_ids(&token, 1));
  const fm_open_position *open = &sampler->open;
  bool drawn = open->chosen && open->drawn.token == token, forced = open->chosen && !drawn;
  bool marked = (drawn && open->drawn.had_choice) || (open->biased_a_choice && !forced);
  TRY(fm_sampler_push(sampler, token, drawn ? open->drawn.surprisal : 0, marked));
  fm_sampler_remember(sampler);
  return FLIPMARK_OK;
}

flipmark_status flipmark_sampler_sample(flipmark_sampler *sampler, const flipmark_logits *logits,
                                        flipmark_token *token) {
  TRY(flipmark_sampler_choose(sampler, logits, token));
  return flipmark_sampler_accept(sampler, *token);
}

flipmark_status flipmark_sampler_rollback(flipmark_sampler *sampler, size_t count) {
  REQUIRE(sampler);
  size_t accepted = sampler->history.count - sampler->inherited;
  if (count > accepted)
    return FAIL(ARGUMENT, "cannot roll back %zu tokens, since only %zu were accepted", count,
                accepted);
  fm_sampler_cut(sampler, sampler->history.count - count);
  close_position(sampler);
  return FLIPMARK_OK;
}

const flipmark_token *flipmark_sampler_tokens(const flipmark_sampler *sampler, size_t *count) {
  *count = sampler->history.count;
  return fm_history_tokens(&sampler->history);
}

void flipmark_sampler_start_visible(flipmark_sampler *sampler) {
  fm_history_start_visible(&sampler->history);
  fm_sender_restart(&sampler->sender, &sampler->transcript);
}
