#include "sample/pairs.h"

#include <math.h>

static fm_pair read_pair(const fm_word_reader *before, fm_spelling spelled) {
  fm_word_reader reader = *before;
  const char *next = spelled.bytes, *end = next + spelled.length;
  uint32_t id = before->id;
  fm_word_event event;
  while ((event = fm_word_read(&reader, &next, end)) == FM_WORD_CHANGED) id = reader.id;
  if ((id ^ before->id) & FM_STEM_BITS) return (fm_pair){id & FM_STEM_BITS, FM_LAST_UNIT};
  /* A token that changes a head and then begins a word has a context of its own, and is rare. */
  if (event != FM_WORD_BEGAN || id != before->id) return (fm_pair){0, FM_NO_PAIR};
  do id = reader.id;
  while (fm_word_read(&reader, &next, end) == FM_WORD_CHANGED);
  return (fm_pair){id & FM_STEM_BITS, FM_NEXT_UNIT};
}

static fm_pair word_pair_of(const fm_transcript *transcript, flipmark_token token) {
  const fm_word_reader *reader = &fm_page_now(transcript)->words;
  fm_token_entry entry = fm_entry_of(transcript->vocabulary, token);
  if (entry.traits & FM_NO_LETTERS) return (fm_pair){0, FM_NO_PAIR};
  if (entry.traits & FM_BEGINS_WORD && !reader->run_length)
    return (fm_pair){entry.stem, FM_NEXT_UNIT};
  return read_pair(reader, fm_spell(transcript->vocabulary, &token));
}

fm_pair fm_pair_of(const fm_units *units, const fm_transcript *transcript, flipmark_token token) {
  fm_pair pair = units->key->info.words ? word_pair_of(transcript, token)
                                        : (fm_pair){(uint32_t)token, FM_NEXT_UNIT};
  if (!fm_has_context(units, pair.side)) pair.side = FM_NO_PAIR;
  return pair;
}

void fm_score_pairs(const fm_backend *backend, const fm_units *units, uint32_t variant,
                    const fm_pair *pairs, size_t count, double *scores) {
  const uint32_t width = units->key->info.context;
  flipmark_token ids[FM_MOST_CANDIDATES * (FM_MOST_CONTEXT + 1)];
  uint32_t ends[FM_MOST_CANDIDATES], at = 0;
  for (size_t i = 0; i < count; i++) {
    const flipmark_token *context = fm_context_of(units, pairs[i].side);
    for (uint32_t j = 0; j < width; j++) ids[at++] = context[j];
    ends[i] = at;
    ids[at++] = (flipmark_token)pairs[i].unit;
  }
  fm_scoring how = fm_scoring_of(units->key, variant);
  if (count) units->key->scheme->scorer(backend)(&how, ids, ends, count, scores);
}

void fm_find_candidates(const fm_backend *backend, const fm_row *row, float floor, uint32_t most,
                        fm_candidates *found) {
  uint32_t indices[FM_SHORTLIST];
  size_t count = backend->collect(row, floor, row->peak, most, found->values, indices);
  if (count > most) {
    floor = fm_top_k_floor(backend, row, most);
    count = backend->collect(row, floor, row->peak, most, found->values, indices);
  }
  /* Ties at the edge are left out, unless there is nothing else. */
  if (count > most && floor < row->peak)
    count =
        backend->collect(row, nextafterf(floor, INFINITY), row->peak, most, found->values, indices);
  found->count = MIN(count, most);
  for (size_t i = 0; i < found->count; i++) found->tokens[i] = fm_row_id(row, indices[i]);
}
