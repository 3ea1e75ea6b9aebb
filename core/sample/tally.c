#include "sample/tally.h"

static uint64_t hash_pair(const fm_units *units, fm_pair pair) {
  return fm_hash_step(
      fm_hash_ids(units->key->salt, fm_context_of(units, pair.side), units->key->info.context),
      pair.unit);
}

bool fm_tally_has(const fm_tally *tally, const fm_units *units, fm_pair pair, size_t visible) {
  size_t item = fm_index_find(&tally->pairs, hash_pair(units, pair));
  return item != FM_ABSENT && item >= visible + units->key->info.context;
}

flipmark_status fm_tally_count(fm_tally *tally, const fm_units *units, uint32_t variant,
                               size_t first, size_t visible) {
  fm_index_cut(&tally->pairs, first);
  TRY(fm_buffer_grow(&tally->totals, units->count * sizeof(fm_total)));
  for (size_t at = tally->pairs.count; at < units->count; at++) {
    fm_units before = {units->key, units->ids, at};
    fm_pair pair = {(uint32_t)units->ids[at] & FM_STEM_BITS, FM_NEXT_UNIT};
    fm_total total = fm_tally_total(tally, at);
    bool has_pair = at >= visible + units->key->info.context;
    if (has_pair && !fm_tally_has(tally, &before, pair, visible)) {
      const fm_stream noise =
          fm_stream_at(&units->key->secret, FM_RACE, variant, fm_context_of(&before, pair.side),
                       units->key->info.context);
      total = (fm_total){total.scored + 1,
                         total.sum + fm_race_score(&noise, (flipmark_token)pair.unit)};
    }
    TRY(fm_index_push(&tally->pairs, has_pair ? hash_pair(&before, pair) : at));
    ((fm_total *)tally->totals.data)[at] = total;
  }
  return FLIPMARK_OK;
}
