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

void fm_fetch_entries(const flipmark_vocabulary *vocabulary, const fm_candidates *found) {
  for (size_t i = 0; i < found->count; i++)
    __builtin_prefetch(vocabulary->entries + MIN((size_t)found->tokens[i], vocabulary->count));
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

/* Floors are taken from a ladder, since finding the k-th greatest value would cost as much as a
 * draw. */
enum { RUNGS = 32, MOST_LADDERS = 3 };

typedef struct {
  float top, step;
} ladder;

static float rung_of(const ladder *floors, int rung) {
  return floors->top - floors->step * (float)rung;
}

/* The deepest rung that at most `most` of the values reach, or else 0. */
static int deepest_rung(const fm_backend *backend, const ladder *floors, int below,
                        const float *values, size_t count, size_t most) {
  int rung = 0;
  if (backend->count_reaching(values, count, rung_of(floors, below)) <= most) return below;
  while (below - rung > 1) {
    int middle = (rung + below) / 2;
    *(backend->count_reaching(values, count, rung_of(floors, middle)) <= most ? &rung : &below) =
        middle;
  }
  return rung;
}

/* Takes the entries from the deepest rung that at most `most` reach, and returns that rung. */
static int climb_down(const fm_backend *backend, const fm_row *row, const ladder *floors,
                      float floor, uint32_t most, fm_candidates *found) {
  uint32_t indices[FM_SHORTLIST];
  int rung = deepest_rung(backend, floors, RUNGS, row->tops, row->groups, most);
  size_t count;
  /* It ends on the same rung however the row is laid out. */
  for (int shallow = 0, deep = rung + 1;; rung = (shallow + deep) / 2) {
    float least = rung == RUNGS ? floor : rung_of(floors, rung);
    count = backend->collect(row, least, row->peak, FM_SHORTLIST, found->values, indices);
    bool too_many = count > FM_SHORTLIST && rung, too_few = count <= most && deep - rung > 1;
    if (!too_many && !too_few) break;
    *(too_many ? &deep : &shallow) = rung;
  }
  count = MIN(count, FM_SHORTLIST);
  for (size_t i = count; i % 64; i++) found->values[i] = -INFINITY;
  if (count > most) rung = deepest_rung(backend, floors, rung, found->values, count, most);
  float least = rung == RUNGS ? floor : rung_of(floors, rung);
  found->edge = rung == RUNGS && count <= most ? -INFINITY : least;
  found->count = 0;
  for (size_t i = 0; i < count && found->count < most; i++) {
    found->values[found->count] = found->values[i];
    found->tokens[found->count] = fm_row_id(row, indices[i]);
    found->count += found->values[i] >= least;
  }
  return rung;
}

void fm_find_candidates(const fm_backend *backend, const fm_row *row, float floor, uint32_t most,
                        fm_candidates *found) {
  ladder floors = {row->peak, (row->peak - floor) / RUNGS};
  int rung = climb_down(backend, row, &floors, floor, most, found);
  /* A crowd may stand between two rungs, and then needs a finer ladder. */
  for (int ladders = 1; ladders < MOST_LADDERS && rung < RUNGS && 2 * found->count < most;
       ladders++) {
    float below = rung_of(&floors, rung + 1);
    floors = (ladder){rung_of(&floors, rung), floors.step / RUNGS};
    rung = climb_down(backend, row, &floors, MAX(below, floor), most, found);
    if (rung == RUNGS) found->edge = MAX(below, floor);
  }
}
