#include "carrier/carrier.h"
#include "units/words.h"

enum { EVEN_ODDS = 256, LEAST_ODDS = EVEN_ODDS / 4, OPENING_ODDS = EVEN_ODDS * 256 };
enum { MEAN_LIKELIHOOD = 56 };
/* About one symbol in 16 is misread, and knowing so makes it cheap to take back. */
enum { BYTE_WEIGHT = 1 << 10, TAKE_BACK_WEIGHT = 16 * BYTE_WEIGHT };

/* One hash deals each symbol a rank of its own. Any one symbol's rank is uniform. */
typedef struct {
  fm_secret chain;
  uint32_t first, stride;
  uint64_t fraction;
} deal;

static deal deal_ranks(const fm_carrier *carrier, uint32_t stem) {
  uint32_t block[16];
  fm_stream_block(&(fm_stream){carrier->chain, {FM_CARRIER_WORD, stem}, 2}, 0, block);
  deal dealt = {.first = (uint32_t)((block[8] | (uint64_t)block[9] << 32) % FM_SYMBOLS),
                .stride = 1 + block[10] % (FM_SYMBOLS - 1),
                .fraction = block[12] | (uint64_t)block[13] << 32};
  memcpy(dealt.chain.words, block, sizeof dealt.chain);
  return dealt;
}

fm_carrier fm_carrier_start(const flipmark_key *key, const uint32_t *seed) {
  fm_stream stream = {key->public_key, {FM_CARRIER_SEED}, 1 + FM_SEED_WORDS};
  for (size_t i = 0; i < FM_SEED_WORDS; i++) stream.message[1 + i] = seed[i] & FM_STEM_BITS;
  return (fm_carrier){.chain = fm_stream_secret(&stream), .phase = FM_GREETING, .odds = EVEN_ODDS};
}

void fm_weights_reset(fm_weights *weights) {
  for (size_t i = 0; i < FM_TAKE_BACK; i++) weights->of[i] = BYTE_WEIGHT;
  weights->of[FM_TAKE_BACK] = TAKE_BACK_WEIGHT;
}

int fm_carrier_read(const fm_backend *backend, fm_carrier *carrier, fm_weights *weights,
                    uint32_t id) {
  const deal dealt = deal_ranks(carrier, id & FM_STEM_BITS);
  carrier->chain = dealt.chain;
  if (carrier->phase == FM_GREETING) {
    carrier->odds = carrier->odds * fm_rank_likelihood(dealt.first) / MEAN_LIKELIHOOD;
    if (carrier->odds < LEAST_ODDS) carrier->phase = FM_CLOSED;
    if (carrier->odds >= OPENING_ODDS) carrier->phase = FM_OPEN;
    if (carrier->phase == FM_OPEN) fm_weights_reset(weights);
    return FM_NO_SYMBOL;
  }
  int symbol = backend->weigh_symbols(weights, dealt.first, dealt.stride);
  if (symbol == FM_NO_SYMBOL) return symbol;
  fm_weights_reset(weights);
  if (symbol == FM_TAKE_BACK) {
    carrier->place -= carrier->place > 0;
  } else if (++carrier->place > FM_MOST_BYTES) {
    carrier->phase = FM_CLOSED;
  }
  return symbol;
}

double fm_carrier_noise(const fm_carrier *carrier, uint32_t stem, uint32_t symbol) {
  const deal dealt = deal_ranks(carrier, stem);
  /* The fraction is cut to 40 bits, so that the sum is exact and r stays below 1. */
  double fraction = ((double)(dealt.fraction >> 24) + 0.5) * 0x1p-40;
  return (fm_rank_of(dealt.first, dealt.stride, symbol) + fraction) / FM_SYMBOLS;
}
