/* Under a signing key: signs the response so far, and follows the carrier that sends the signature,
 * so as to know which symbol the next word is drawn for. Then it signs those words in turn. */
#pragma once

#include "carrier/carrier.h"
#include "sample/index.h"
#include "sample/pairs.h"

/* How things stand after some number of words. */
typedef struct {
  uint32_t words;
  uint32_t earliest;             /* The first word at which a carrier may start. */
  uint32_t from_word, from_byte; /* Where the words start that no whole signature covers. */
  uint32_t to_word, to_byte;     /* Where those end that the message signs. */
  uint32_t seeds, signatures;
  fm_carrier carrier;
  fm_carrier at_symbol; /* The carrier as it was when this symbol began, at `symbol_word`. */
  uint32_t symbol_word;
  uint32_t right; /* The leading bytes that the reader has as they were sent. */
  uint8_t message[FM_MESSAGE_BYTES];
} fm_link;

/* A token may yet change the last word, so each position keeps the state before that word, and the
 * state if it ends as it is. They are indexed by fm_side. */
typedef struct {
  fm_link sides[2];
} fm_sending;

typedef struct {
  uint64_t name; /* Of the carrier whose weights these are. */
  fm_weights weights;
} fm_kept_weights;

typedef struct {
  const flipmark_key *key; /* NULL unless it signs. */
  const fm_backend *backend;
  const flipmark_signer *signer;
  fm_buffer positions;
  fm_index seeds; /* No seed serves twice, since the reader has looked at its noise. */
  /* Too large to keep for each position. After a rollback they are worked out again. */
  fm_kept_weights before, after;
} fm_sender;

flipmark_status fm_sender_start(fm_sender *sender);
/* Follows the token that the transcript has just taken. */
flipmark_status fm_sender_push(fm_sender *sender, const fm_transcript *transcript);
/* Nothing that the transcript holds so far will be signed. */
void fm_sender_restart(fm_sender *sender, const fm_transcript *transcript);

static inline fm_sending *fm_sending_now(const fm_sender *sender, const fm_transcript *transcript) {
  return (fm_sending *)sender->positions.data + transcript->count;
}

/* Names the noise of that side's pairs. 0: no carrier is there. */
uint64_t fm_sending_context(const fm_sending *now, fm_side side);
/* Each pair's -ln r, under the symbol that is being sent. */
void fm_sending_score(const fm_sending *now, const fm_pair *pairs, size_t count, double *scores);
void fm_sending_report(const fm_sending *now, size_t words, flipmark_receipt *receipt);
