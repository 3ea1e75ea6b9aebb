#include "sample/sender.h"
#include "detect/key_test.h"
#include "layers.h"

#include <math.h>

/* In a script with no spaces, the ids of the first two words hang on what came before them. */
enum { OPENING_WORDS = FM_SEED_WORDS + 2, MOST_SIGNED_WORDS = (1 << 8 * FM_COUNT_BYTES) - 1 };

flipmark_status fm_sender_start(fm_sender *sender) {
  if (!sender->key) return FLIPMARK_OK;
  TRY(fm_buffer_grow(&sender->positions, sizeof(fm_sending)));
  const fm_link first = {.earliest = OPENING_WORDS};
  *(fm_sending *)sender->positions.data = (fm_sending){{first, first}};
  return FLIPMARK_OK;
}

void fm_sender_restart(fm_sender *sender, const fm_transcript *transcript) {
  if (!sender->key) return;
  const fm_page *page = fm_page_now(transcript);
  fm_sending *now = fm_sending_now(sender, transcript);
  const fm_link first = {.words = page->word_count,
                         .earliest = page->word_count + OPENING_WORDS,
                         .from_word = page->word_count,
                         .from_byte = page->text_length,
                         .seeds = now->sides[FM_LAST_UNIT].seeds};
  *now = (fm_sending){{first, first}};
}

/* `words` are the last ones of the response, and lie in `text`. */
static flipmark_status sign_among(const fm_sender *sender, const char *text, const fm_words *words,
                                  size_t in_all, fm_link *link) {
  const fm_word_place *places = words->places.data;
  const size_t end = words->count - (in_all - link->to_word);
  size_t first = end - MIN(end, MIN(link->to_word - link->from_word, MOST_SIGNED_WORDS));
  const size_t signable = flipmark_layer_signable_from(text, places[end].start);
  while (first < end && places[first].start < signable) first++;
  link->to_byte = link->from_byte + places[end].start;
  if (first == end) {
    link->carrier.phase = FM_CLOSED;
    return FLIPMARK_OK;
  }
  link->message[0] = (uint8_t)(end - first);
  link->message[1] = (uint8_t)((end - first) >> 8);
  uint8_t seed[32];
  flipmark_key_derive_tag_secret(sender->key, seed);
  flipmark_status status =
      sender->signer->sign(seed, text + places[first].start,
                           places[end].start - places[first].start, link->message + FM_COUNT_BYTES);
  fm_wipe(seed, sizeof seed);
  return status;
}

/* Signs up to the word that opened the carrier, which may still grow. */
static flipmark_status sign(const fm_sender *sender, const fm_transcript *transcript,
                            fm_link *link) {
  const fm_page *page = fm_page_now(transcript);
  const char *text = (const char *)transcript->text.data + link->from_byte;
  link->to_word = link->words - 1;
  fm_words words = {0};
  flipmark_status status = fm_words_place(&words, text, page->text_length - link->from_byte);
  if (!status) status = sign_among(sender, text, &words, page->word_count, link);
  fm_words_free(&words);
  return status;
}

static void recall_weights(fm_sender *sender, const uint32_t *ids, const fm_link *link) {
  const uint64_t name = fm_carrier_name(&link->carrier);
  if (sender->after.name == name) sender->before = sender->after;
  if (sender->before.name == name) return;
  fm_carrier again = link->at_symbol;
  fm_weights_reset(&sender->before.weights);
  for (size_t i = link->symbol_word; i < link->words; i++)
    fm_carrier_read(sender->backend, &again, &sender->before.weights, ids[i]);
  sender->before.name = name;
}

static void take_symbol(fm_link *link, int symbol) {
  bool is_next = link->right + 1 == link->carrier.place && symbol == link->message[link->right];
  link->right = MIN(link->right + is_next, link->carrier.place);
  if (link->right < FM_MESSAGE_BYTES) return;
  link->signatures++;
  link->from_word = link->to_word;
  link->from_byte = link->to_byte;
  link->carrier.phase = FM_CLOSED;
}

static flipmark_status carry_word(fm_sender *sender, const fm_transcript *transcript,
                                  fm_link *link) {
  const uint32_t *ids = transcript->word_ids.data;
  const bool was_open = link->carrier.phase == FM_OPEN;
  if (was_open) {
    recall_weights(sender, ids, link);
    sender->after = sender->before;
  }
  int symbol =
      fm_carrier_read(sender->backend, &link->carrier, &sender->after.weights, ids[link->words++]);
  sender->after.name = fm_carrier_name(&link->carrier);
  bool opens = !was_open && link->carrier.phase == FM_OPEN;
  if (opens || symbol != FM_NO_SYMBOL) {
    link->at_symbol = link->carrier;
    link->symbol_word = link->words;
  }
  if (symbol != FM_NO_SYMBOL) take_symbol(link, symbol);
  return opens ? sign(sender, transcript, link) : FLIPMARK_OK;
}

static flipmark_status read_word(fm_sender *sender, const fm_transcript *transcript,
                                 fm_link *link) {
  if (link->carrier.phase == FM_CLOSED) {
    link->words++;
  } else {
    TRY(carry_word(sender, transcript, link));
  }
  if (link->carrier.phase != FM_CLOSED || link->words < link->earliest) return FLIPMARK_OK;
  link->right = 0;
  const uint32_t *ids = transcript->word_ids.data;
  const fm_carrier next = fm_carrier_start(sender->key, ids + link->words - FM_SEED_WORDS);
  if (fm_index_find(&sender->seeds, fm_carrier_name(&next)) != FM_ABSENT) return FLIPMARK_OK;
  TRY(fm_index_push(&sender->seeds, fm_carrier_name(&next)));
  link->seeds++;
  link->carrier = next;
  return FLIPMARK_OK;
}

flipmark_status fm_sender_push(fm_sender *sender, const fm_transcript *transcript) {
  if (!sender->key) return FLIPMARK_OK;
  TRY(fm_buffer_grow(&sender->positions, (transcript->count + 1) * sizeof(fm_sending)));
  fm_sending *now = fm_sending_now(sender, transcript);
  const uint32_t words = fm_page_now(transcript)->word_count;
  fm_link link = now[-1].sides[FM_LAST_UNIT];
  fm_index_cut(&sender->seeds, link.seeds);
  while (link.words + 1 < words) TRY(read_word(sender, transcript, &link));
  now->sides[FM_LAST_UNIT] = link;
  if (link.words < words) TRY(read_word(sender, transcript, &link));
  now->sides[FM_NEXT_UNIT] = link;
  return FLIPMARK_OK;
}

uint64_t fm_sending_context(const fm_sending *now, fm_side side) {
  const fm_carrier *carrier = &now->sides[side].carrier;
  return carrier->phase == FM_CLOSED ? 0 : fm_carrier_name(carrier);
}

static uint32_t symbol_to_send(const fm_link *link) {
  if (link->carrier.phase == FM_GREETING) return 0;
  return link->right < link->carrier.place ? FM_TAKE_BACK : link->message[link->right];
}

void fm_sending_score(const fm_sending *now, const fm_pair *pairs, size_t count, double *scores) {
  for (size_t i = 0; i < count; i++) {
    const fm_link *link = &now->sides[pairs[i].side];
    scores[i] = -log(fm_carrier_noise(&link->carrier, pairs[i].unit, symbol_to_send(link)));
  }
}

void fm_sending_report(const fm_sending *now, size_t words, flipmark_receipt *receipt) {
  const fm_link *link = &now->sides[FM_NEXT_UNIT];
  const double ln_p = link->signatures ? -FLIPMARK_LAYER_SIGNATURE_STRENGTH * M_LN2 : 0;
  receipt->signatures = link->signatures;
  receipt->signature_sent = (double)link->right / FM_MESSAGE_BYTES;
  receipt->scored = words;
  receipt->log10_p = ln_p / M_LN10;
  receipt->verdict = fm_verdict(ln_p, words, FLIPMARK_DEFAULT_ALPHA);
}
