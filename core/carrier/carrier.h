/* A carrier: words whose public noise spells a row of bytes. The writer runs this same reader on
 * its own text, so it knows when a byte has arrived, and takes back one that was misread. Both must
 * stop at the same word on every machine, so all of it is in integers. See docs/signatures.md. */
#pragma once

#include "key/key.h"

enum {
  FM_SEED_WORDS = 12,
  FM_TAKE_BACK = 256, /* The symbol after the bytes. */
  FM_NO_SYMBOL = -1,
  FM_COUNT_BYTES = 2, /* A message is the number of signed words, and then their signature. */
  FM_MESSAGE_BYTES = FM_COUNT_BYTES + FLIPMARK_SIGNATURE_SIZE,
  FM_MOST_BYTES = FM_MESSAGE_BYTES + 2, /* The last bytes too must be open to taking back. */
};

/* It greets by sending the symbol 0, which lets a reader drop a false start within a few words. */
typedef enum { FM_CLOSED, FM_GREETING, FM_OPEN } fm_carrier_phase;

typedef struct {
  fm_secret chain; /* The next word's noise. It has taken in every stem since the seed. */
  fm_carrier_phase phase;
  uint32_t odds;  /* That the greeting is real. */
  uint32_t place; /* The bytes that stand. */
} fm_carrier;

/* `seed` holds the ids of the FM_SEED_WORDS words before the carrier. */
fm_carrier fm_carrier_start(const flipmark_key *key, const uint32_t *seed);
void fm_weights_reset(fm_weights *weights);
/* Reads the word with this id, and returns the symbol that it completes, or FM_NO_SYMBOL. The
 * weights need no setting before the carrier opens. */
int fm_carrier_read(const fm_backend *backend, fm_carrier *carrier, fm_weights *weights,
                    uint32_t id);
/* For the writer: the uniform r on which the stem runs as the next word, under this symbol. */
double fm_carrier_noise(const fm_carrier *carrier, uint32_t stem, uint32_t symbol);

static inline uint64_t fm_carrier_name(const fm_carrier *carrier) {
  return carrier->chain.words[0] | (uint64_t)carrier->chain.words[1] << 32;
}
