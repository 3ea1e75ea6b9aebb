#include "sample/history.h"

#include <string.h>

static size_t context_width(const fm_history *history) {
  return history->key ? history->key->info.context : 0;
}

/* Only a race on tokens must know its repeated contexts. */
static bool is_indexed(const fm_history *history, size_t position) {
  return history->key && history->key->scheme->races && !history->key->info.words &&
         position >= context_width(history);
}

/* Whether the open block has had this position's context before, or its token too. */
static bool came_earlier(const fm_history *history, size_t position, bool with_token) {
  size_t width = context_width(history), item = position - width;
  const flipmark_token *tokens = fm_history_tokens(history);
  while ((item = fm_index_find_older(&history->contexts, item)) != FM_ABSENT &&
         item + width >= fm_history_step(history, position)->block_start)
    if (!with_token || tokens[item + width] == tokens[position]) return true;
  return false;
}

static flipmark_status make_room(fm_history *history, size_t count) {
  if (count > FLIPMARK_TEXT_LIMIT)
    return FAIL(ARGUMENT, "a response holds at most %d tokens; reset the sampler",
                FLIPMARK_TEXT_LIMIT);
  TRY(fm_buffer_grow(&history->tokens, count * sizeof(flipmark_token)));
  return fm_buffer_grow(&history->steps, (count + 1) * sizeof(fm_step));
}

flipmark_status fm_history_start(fm_history *history) {
  TRY(make_room(history, 0));
  fm_history_drop(history, history->count);
  *fm_history_now(history) = (fm_step){0};
  return FLIPMARK_OK;
}

static void derive_block_secret(fm_history *history) {
  const fm_step *now = fm_history_now(history);
  const flipmark_token *seed = fm_history_tokens(history) + now->block_start - now->seed_length;
  history->block_secret = fm_subkey(&history->key->secret, seed, now->seed_length);
}

static double score_in_block(const fm_history *history, uint32_t position) {
  if (history->key->scheme->races) {
    const flipmark_token *token = fm_history_tokens(history) + position;
    const fm_stream noise = fm_stream_at(&history->block_secret, FM_RACE, history->variant,
                                         token - context_width(history), context_width(history));
    return fm_race_score(&noise, *token);
  }
  fm_scoring how = fm_scoring_of(history->key, history->variant);
  how.secret = &history->block_secret;
  how.block_start = fm_history_now(history)->block_start;
  double score;
  history->key->scheme->scorer(history->backend)(&how, fm_history_tokens(history), &position, 1,
                                                 &score);
  return score;
}

/* Follows the detector's view of the open block, to know when another should start. */
static void follow_block(const fm_history *history, fm_step *now) {
  size_t position = history->count - 1;
  if (position >= context_width(history) &&
      !(is_indexed(history, position) && came_earlier(history, position, true))) {
    now->block_score += score_in_block(history, (uint32_t)position);
    now->block_scored++;
  }
  fm_bets bets = fm_bets_of(history->key);
  double evidence = fm_block_evidence(&bets, (double)now->block_scored, now->block_score);
  now->block_spent = fm_block_is_proven(evidence) ||
                     fm_block_is_dropped(evidence, (double)(history->count - now->block_start),
                                         (double)now->block_scored);
}

/* The detector tries a seed only where it first occurs. */
static bool seed_is_new(const fm_history *history, size_t length) {
  const flipmark_token *tokens = fm_history_tokens(history),
                       *seed = tokens + history->count - length;
  for (const flipmark_token *earlier = tokens; earlier < seed; earlier++)
    if (*earlier == *seed && memcmp(earlier, seed, length * sizeof *seed) == 0) return false;
  return true;
}

void fm_history_open_block(fm_history *history, uint16_t seed_length) {
  fm_step *now = fm_history_now(history);
  now->block_start = (uint32_t)history->count;
  now->seed_length = seed_length;
  now->block_score = now->block_scored = now->block_spent = now->context_repeats = 0;
  derive_block_secret(history);
}

fm_block_place fm_history_block(const fm_history *history) {
  const fm_step *now = fm_history_now(history);
  if (now->block_start == FM_NO_BLOCK) return (fm_block_place){0};
  uint64_t check =
      fm_hash_ids(history->key->salt, (const flipmark_token *)history->block_secret.words, 2);
  return (fm_block_place){(uint32_t)history->count - now->block_start, now->seed_length,
                          (uint16_t)check};
}

static void start_block_if_seeded(fm_history *history, fm_step *now) {
  for (size_t i = 0; i < FM_SEED_COUNT; i++) {
    uint16_t length = fm_seed_lengths[i];
    if (now->visible_start + length > history->count) return;
    if (now->surprisal - (now - length)->surprisal < history->key->info.seed_bits) continue;
    if (!seed_is_new(history, length)) return;
    fm_history_open_block(history, length);
    return;
  }
}

flipmark_status fm_history_push(fm_history *history, flipmark_token token, double surprisal,
                                bool marked) {
  TRY(make_room(history, history->count + 1));
  ((flipmark_token *)history->tokens.data)[history->count] = token;
  size_t count = history->count + 1, width = context_width(history);
  if (is_indexed(history, count))
    TRY(fm_index_push(
        &history->contexts,
        fm_hash_ids(history->key->salt, fm_history_tokens(history) + count - width, width)));
  history->count = count;
  fm_step *now = fm_history_now(history);
  *now = now[-1];
  now->surprisal += surprisal;
  now->marked += marked;
  if (history->key && history->key->info.seed_bits) {
    if (now->block_start != FM_NO_BLOCK && !now->block_spent) follow_block(history, now);
    if (!history->replays && (now->block_start == FM_NO_BLOCK || now->block_spent))
      start_block_if_seeded(history, now);
  }
  now->context_repeats =
      is_indexed(history, history->count) && came_earlier(history, history->count, false);
  return FLIPMARK_OK;
}

void fm_history_drop(fm_history *history, size_t count) {
  if (!count) return;
  history->count -= count;
  fm_index_cut(&history->contexts,
               history->count + 1 - MIN(history->count + 1, context_width(history)));
  if (fm_history_now(history)->block_start != FM_NO_BLOCK) derive_block_secret(history);
}

void fm_history_start_visible(fm_history *history) {
  fm_step *now = fm_history_now(history);
  now->visible_start = (uint32_t)history->count;
  now->marked = 0;
  fm_history_end_block(history); /* The reader will not have its seed. */
}

void fm_history_end_block(fm_history *history) {
  fm_history_now(history)->block_start = FM_NO_BLOCK;
}
