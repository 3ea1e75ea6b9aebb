#include "detect/clues.h"

enum { WORDS_A_BLOCK = 8 };

static fm_stretch around(const fm_seeded_text *text, size_t position, size_t reach) {
  return (fm_stretch){position - MIN(position, reach), MIN(position + reach + 1, text->count), 0};
}

static void start_clue(const fm_seeded_text *text, size_t position, fm_purpose purpose,
                       uint32_t block, fm_clue *clue) {
  size_t width = text->key->info.context;
  *clue = (fm_clue){.stream = fm_stream_at(&(fm_secret){{0}}, purpose, text->variant,
                                           text->ids + position - width, width),
                    .block = block};
}

/* Bets that the word's score has a mean of 1 + excess. */
static void add_term(fm_clue *clue, uint32_t word, bool flips, float excess) {
  size_t i = clue->term_count++;
  clue->terms[i].index = 2 * (word % WORDS_A_BLOCK) + 1;
  clue->terms[i].flip = flips ? UINT32_MAX : 0;
  clue->terms[i].slope = excess / (1 + excess);
  clue->cost += log1pf(excess);
}

/* The two fifths of tokens that are rare in their text hold four fifths of what can be learnt.
 * Where they run out, as in a row of digits, every token is a clue. */
bool fm_own_clue(const fm_seeded_text *text, size_t position, size_t *since_rare, fm_clue *clue) {
  const fm_stretch near = around(text, position, 128);
  const flipmark_token token = text->ids[position];
  uint32_t uses = 0, word = FM_OWN_WORDS + (uint32_t)token;
  for (size_t i = near.start; i < near.end; i++) uses += text->ids[i] == token;
  *since_rare = uses <= 2 ? 0 : *since_rare + 1;
  if (*since_rare && *since_rare <= 5) return false;
  start_clue(text, position, FM_RACE, word / WORDS_A_BLOCK, clue);
  add_term(clue, word, false, uses == 1 ? 0.8F : uses == 2 ? 0.5F : 0.3F);
  return true;
}

void fm_leader_clue(const fm_seeded_text *text, size_t position, fm_clue *clue) {
  const uint32_t token = (uint32_t)text->ids[position], word = token / FM_GROUP;
  start_clue(text, position, FM_RACE, word / WORDS_A_BLOCK, clue);
  clue->seeks_leader = true;
  clue->leader_index = 2 * (word % WORDS_A_BLOCK);
  clue->leader = token;
}

/* A digit scores only where a rival would have differed first, and rivals are like the tokens
 * nearby. Of the blocks that hold a token's digits, the clue is the one that promises most.
 * Where the rivals part at many digits, none promises enough. */
bool fm_digits_clue(const fm_seeded_text *text, size_t position, fm_clue *clue) {
  const fm_stretch near = around(text, position, 64);
  const uint32_t token = (uint32_t)text->ids[position], bits = text->key->info.bits;
  uint32_t partings[FM_WORDS_A_PLACE + 1] = {0}, best = 0, most = 0;
  for (size_t i = near.start; i < near.end; i++)
    partings[__builtin_clz(((uint32_t)text->ids[i] ^ token) << (32 - bits) | 1)]++;
  const uint32_t others = (uint32_t)(near.end - near.start) - partings[31];
  for (uint32_t first = 0; first < bits; first += WORDS_A_BLOCK) {
    uint32_t promise = 0;
    for (uint32_t i = first; i < first + WORDS_A_BLOCK; i++) promise += partings[i] * partings[i];
    if (promise > most) most = promise, best = first;
  }
  if (7 * most <= others * others) return false;
  const uint32_t blocks_a_place = FM_WORDS_A_PLACE / WORDS_A_BLOCK;
  start_clue(text, position, FM_DIGITS, (uint32_t)position * blocks_a_place + best / WORDS_A_BLOCK,
             clue);
  clue->blocks_a_place = blocks_a_place;
  for (uint32_t i = best; i < best + WORDS_A_BLOCK; i++) {
    float share = (float)partings[i] / (float)others;
    if (share > 0.05F) add_term(clue, i, !(token >> (bits - 1 - i) & 1), 0.9F * share);
  }
  return true;
}
