#include "sample/ensure.h"

#include <math.h>

enum { MOST_RIVALS = 16 };
/* A response that repeats this many of its prompt's tokens is quoting it. */
enum { QUOTED_RUN = 4 };
enum { LONGEST_LOOP = 24, SHORTEST_ROUND = 4 };
/* Softmax gathers as much evidence as Permute-and-Flip does when it is this much hotter. */
static const double SOFTMAX_HEAT = 1.15;

static fm_ledger *ledger_at(const fm_ensure *ensure, size_t position) {
  return (fm_ledger *)ensure->ledgers.data + position;
}

flipmark_status fm_ensure_start(fm_ensure *ensure) {
  if (!ensure->aim.deadline) return FLIPMARK_OK;
  TRY(fm_buffer_grow(&ensure->ledgers, sizeof(fm_ledger)));
  *ledger_at(ensure, 0) = (fm_ledger){.openness = fm_openness_at_first()};
  fm_index_cut(&ensure->prompt, 0);
  fm_ensure_cut(ensure, 0);
  return FLIPMARK_OK;
}

flipmark_status fm_ensure_read_prompt(fm_ensure *ensure, const flipmark_token *ids, size_t count) {
  fm_index_cut(&ensure->prompt, 0);
  for (size_t i = 0; ensure->aim.deadline && i + QUOTED_RUN <= count; i++)
    TRY(fm_index_push(&ensure->prompt, fm_hash_ids(ensure->salt, ids + i, QUOTED_RUN)));
  return FLIPMARK_OK;
}

void fm_ensure_see(fm_ensure *ensure, const fm_row *row, double asked) {
  double deepest = row->peak - ensure->depth;
  float floor = (float)deepest < deepest ? nextafterf((float)deepest, INFINITY) : (float)deepest;
  fm_find_candidates(ensure->backend, row, floor, MOST_RIVALS, &ensure->candidates);
  ensure->peak = row->peak;
  ensure->asked = asked;
  ensure->was_seen = true;
}

/* The end of a turn and a number's digits are never ours to choose. */
static bool is_free(const fm_so_far *so_far, flipmark_token token) {
  return !(fm_entry_of(so_far->transcript->vocabulary, token).traits & (FM_CONTROL | FM_HAS_DIGIT));
}

static bool quotes_prompt(const fm_ensure *ensure, const fm_so_far *so_far, flipmark_token token) {
  if (ensure->count < QUOTED_RUN - 1) return false;
  uint64_t hash =
      fm_hash_ids(ensure->salt, so_far->tokens + ensure->count - (QUOTED_RUN - 1), QUOTED_RUN - 1);
  return fm_index_find(&ensure->prompt, fm_hash_step(hash, (uint32_t)token)) != FM_ABSENT;
}

/* Whether the token would go round a short loop of words once more. Each round makes a model surer
 * of it, so it must be left early, or nothing else will be within reach. */
static bool goes_round(const fm_so_far *so_far, size_t count, flipmark_token token) {
  const flipmark_token *end = so_far->tokens + count;
  for (size_t period = 1; period <= LONGEST_LOOP && period + MAX(period, SHORTEST_ROUND) <= count;
       period++) {
    size_t round = MAX(period, SHORTEST_ROUND);
    if (*(end - period) != token ||
        memcmp(end - round, end - round - period, round * sizeof token) != 0)
      continue;
    for (const flipmark_token *at = end - period; at < end; at++)
      if (!(fm_entry_of(so_far->transcript->vocabulary, *at).traits & FM_NO_LETTERS)) return true;
    break;
  }
  return false;
}

static fm_offer make_offer(const fm_ensure *ensure, const fm_so_far *so_far) {
  size_t written = ensure->count - so_far->visible_start;
  size_t start = so_far->visible_start + fm_lap_at(&ensure->aim, written).start;
  fm_total before = fm_tally_total(&ensure->tally, ledger_at(ensure, start)->units),
           now = fm_tally_total(&ensure->tally, so_far->units.count);
  return fm_offer_for(&ensure->aim, &ledger_at(ensure, ensure->count)->openness, written,
                      now.scored - before.scored, now.sum - before.sum);
}

/* What each candidate would add to the evidence, in units of score. */
static void find_gains(const fm_ensure *ensure, const fm_so_far *so_far, double neutral,
                       double *gains) {
  const fm_candidates *candidates = &ensure->candidates;
  const fm_units *units = &so_far->units;
  size_t visible = ledger_at(ensure, so_far->visible_start)->units, count = 0, owners[MOST_RIVALS];
  /* To change the last word's stem is to give up what it scored. */
  fm_total last = fm_tally_total(&ensure->tally, units->count),
           before = fm_tally_total(&ensure->tally, units->count - (units->count > 0));
  double held = last.sum - before.sum - neutral * (last.scored - before.scored),
         scores[MOST_RIVALS];
  fm_pair pairs[MOST_RIVALS];
  for (size_t i = 0; i < candidates->count; i++) {
    fm_pair pair = fm_pair_of(units, so_far->transcript, candidates->tokens[i]);
    gains[i] = pair.side == FM_LAST_UNIT ? -held : 0;
    if (pair.side == FM_NO_PAIR ||
        (so_far->pairs_may_repeat && fm_tally_has(&ensure->tally, units, pair, visible)))
      continue;
    owners[count] = i;
    pairs[count++] = pair;
  }
  fm_score_pairs(ensure->backend, units, ensure->variant, pairs, count, scores);
  for (size_t i = 0; i < count; i++) gains[owners[i]] += scores[i] - neutral;
}

bool fm_ensure_steer(fm_ensure *ensure, const fm_so_far *so_far, flipmark_token *token) {
  const fm_candidates *candidates = &ensure->candidates;
  ensure->moved_to = -1;
  if (ensure->constrained || candidates->count < 2 ||
      !fm_page_is_prose(fm_page_now(so_far->transcript)) || !is_free(so_far, *token) ||
      quotes_prompt(ensure, so_far, *token))
    return false;
  fm_offer offer = make_offer(ensure, so_far);
  bool is_softmax = so_far->units.key->scheme->rule == FLIPMARK_RULE_SOFTMAX;
  bool loops = goes_round(so_far, ensure->count, *token);
  if (!loops && offer.enough <= ensure->asked * (is_softmax ? SOFTMAX_HEAT : 1)) return false;

  fm_fetch_entries(so_far->transcript->vocabulary, candidates);
  double gains[MOST_RIVALS], best = -INFINITY;
  find_gains(ensure, so_far, offer.neutral, gains);
  fm_entry winner = {*token, 0};
  float drawn = ensure->peak - (float)ensure->depth; /* Or lower, if it is no candidate. */
  for (size_t i = 0; i < candidates->count; i++) {
    fm_entry entry = {candidates->tokens[i], candidates->values[i]};
    double worth = entry.value + offer.price * gains[i];
    if (entry.token == *token) drawn = entry.value;
    if (entry.token == *token && loops) continue;
    if (!is_free(so_far, entry.token) || worth < best ||
        (worth == best && entry.token > winner.token))
      continue;
    best = worth;
    winner = entry;
  }
  if (winner.token != *token) {
    ensure->moved_to = *token = winner.token;
    ensure->nats = drawn - winner.value;
  }
  return true;
}

static void note_openness(const fm_ensure *ensure, fm_openness *openness) {
  float gaps[MOST_RIVALS];
  size_t count = 0;
  bool passed_best = false;
  for (size_t i = 0; i < ensure->candidates.count; i++) {
    gaps[count] = ensure->peak - ensure->candidates.values[i];
    bool is_best = !passed_best && gaps[count] == 0;
    passed_best |= is_best;
    count += !is_best;
  }
  fm_openness_add(openness, gaps, count);
}

flipmark_status fm_ensure_push(fm_ensure *ensure, const fm_so_far *so_far, flipmark_token token) {
  if (!ensure->aim.deadline) return FLIPMARK_OK;
  TRY(fm_buffer_grow(&ensure->ledgers, (ensure->count + 2) * sizeof(fm_ledger)));
  fm_ledger now = *ledger_at(ensure, ensure->count);
  size_t changed = now.units - (so_far->units.key->info.words && now.units);
  if (ensure->was_seen && fm_page_is_prose(fm_page_at(so_far->transcript, ensure->count)))
    note_openness(ensure, &now.openness);
  if (token == ensure->moved_to) {
    now.moved++;
    now.nats += ensure->nats;
  }
  now.units = (uint32_t)so_far->units.count;
  *ledger_at(ensure, ++ensure->count) = now;
  fm_ensure_cut(ensure, ensure->count);
  return fm_tally_count(&ensure->tally, &so_far->units, ensure->variant, changed,
                        ledger_at(ensure, so_far->visible_start)->units);
}

void fm_ensure_cut(fm_ensure *ensure, size_t count) {
  ensure->count = MIN(ensure->count, count);
  ensure->was_seen = ensure->was_shown = false;
  ensure->moved_to = -1;
}

flipmark_status fm_ensure_recount(fm_ensure *ensure, const fm_so_far *so_far) {
  if (!ensure->aim.deadline) return FLIPMARK_OK;
  size_t count = so_far->units.count;
  return fm_tally_count(&ensure->tally, &so_far->units, ensure->variant, count - (count > 0),
                        ledger_at(ensure, so_far->visible_start)->units);
}

void fm_ensure_report(const fm_ensure *ensure, flipmark_receipt *receipt) {
  if (!ensure->aim.deadline) return;
  receipt->moved = ledger_at(ensure, ensure->count)->moved;
  receipt->nats_given_up = ledger_at(ensure, ensure->count)->nats;
}
