#include "sample/history.h"

#include <string.h>

static size_t context_width(const fm_history *history) {
  return history->key ? history->key->info.context : 0;
}

/* Green lists ignore repeats, so only the race keeps an index of its contexts. */
static bool is_indexed(const fm_history *history, size_t position) {
  return history->key && history->key->scheme->races && position >= context_width(history);
}

static uint32_t *bucket_of(const fm_history *history, size_t position) {
  uint64_t hash = history->key->salt;
  for (size_t i = position - context_width(history); i < position; i++) {
    hash = (hash ^ (uint64_t)fm_history_tokens(history)[i]) * 0x9E3779B97F4A7C15ULL;
    hash ^= hash >> 32;
  }
  return (uint32_t *)history->buckets.data + (hash & (history->bucket_count - 1));
}

static void index_context(fm_history *history, size_t position) {
  if (!is_indexed(history, position)) return;
  uint32_t *bucket = bucket_of(history, position);
  fm_history_step(history, position)->older = *bucket;
  *bucket = (uint32_t)position;
}

/* Whether the open block has had this position's context before, or its token too. */
static bool came_earlier(const fm_history *history, size_t position, bool with_token) {
  size_t width = context_width(history), bytes = (width + with_token) * sizeof(flipmark_token);
  const flipmark_token *tokens = fm_history_tokens(history);
  const fm_step *step = fm_history_step(history, position);
  for (size_t at = step->older; at && at >= step->block_start;
       at = fm_history_step(history, at)->older)
    if (memcmp(tokens + at - width, tokens + position - width, bytes) == 0) return true;
  return false;
}

static flipmark_status make_room(fm_history *history, size_t count) {
  if (count > FLIPMARK_TEXT_LIMIT)
    return FAIL(ARGUMENT, "a response holds at most %d tokens; reset the sampler",
                FLIPMARK_TEXT_LIMIT);
  TRY(fm_buffer_grow(&history->tokens, count * sizeof(flipmark_token)));
  TRY(fm_buffer_grow(&history->steps, (count + 1) * sizeof(fm_step)));
  if (count <= history->bucket_count || !is_indexed(history, count)) return FLIPMARK_OK;
  size_t bucket_count = MAX(2 * history->bucket_count, 256);
  TRY(fm_buffer_reserve(&history->buckets, bucket_count * sizeof(uint32_t)));
  history->bucket_count = bucket_count;
  memset(history->buckets.data, 0, bucket_count * sizeof(uint32_t));
  for (size_t position = 0; position <= history->count; position++)
    index_context(history, position);
  return FLIPMARK_OK;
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

static void start_block_if_seeded(fm_history *history, fm_step *now) {
  for (size_t i = 0; i < FM_SEED_COUNT; i++) {
    uint16_t length = fm_seed_lengths[i];
    if (now->visible_start + length > history->count) return;
    if (now->surprisal - (now - length)->surprisal < history->key->info.seed_bits) continue;
    if (!seed_is_new(history, length)) return;
    now->block_start = (uint32_t)history->count;
    now->seed_length = length;
    now->block_score = now->block_scored = now->block_spent = 0;
    derive_block_secret(history);
    return;
  }
}

flipmark_status fm_history_push(fm_history *history, flipmark_token token, double surprisal,
                                bool marked) {
  TRY(make_room(history, history->count + 1));
  ((flipmark_token *)history->tokens.data)[history->count++] = token;
  fm_step *now = fm_history_now(history);
  *now = now[-1];
  now->surprisal += surprisal;
  now->marked += marked;
  index_context(history, history->count);
  if (history->key && history->key->info.seed_bits) {
    if (now->block_start != FM_NO_BLOCK && !now->block_spent) follow_block(history, now);
    if (now->block_start == FM_NO_BLOCK || now->block_spent) start_block_if_seeded(history, now);
  }
  now->context_repeats =
      is_indexed(history, history->count) && came_earlier(history, history->count, false);
  return FLIPMARK_OK;
}

void fm_history_drop(fm_history *history, size_t count) {
  if (!count) return;
  for (; count--; history->count--)
    if (is_indexed(history, history->count))
      *bucket_of(history, history->count) = fm_history_now(history)->older;
  if (fm_history_now(history)->block_start != FM_NO_BLOCK) derive_block_secret(history);
}

void fm_history_start_visible(fm_history *history) {
  fm_step *now = fm_history_now(history);
  now->visible_start = (uint32_t)history->count;
  now->marked = 0;
  now->block_start = FM_NO_BLOCK; /* The reader will not have its seed. */
}

static flipmark_status copy_buffer(const fm_buffer *from, size_t bytes, fm_buffer *to) {
  TRY(fm_buffer_reserve(to, bytes));
  if (bytes) memcpy(to->data, from->data, bytes);
  return FLIPMARK_OK;
}

flipmark_status fm_history_copy(const fm_history *history, fm_history *copy) {
  *copy = *history;
  copy->tokens = copy->steps = copy->buckets = (fm_buffer){0};
  TRY(copy_buffer(&history->tokens, history->count * sizeof(flipmark_token), &copy->tokens));
  TRY(copy_buffer(&history->steps, (history->count + 1) * sizeof(fm_step), &copy->steps));
  return copy_buffer(&history->buckets, history->bucket_count * sizeof(uint32_t), &copy->buckets);
}

void fm_history_free(fm_history *history) {
  fm_buffer_free(&history->tokens);
  fm_buffer_free(&history->steps);
  fm_buffer_free(&history->buckets);
}
