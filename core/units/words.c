#include "units/words.h"
#include "units/letters.h"

#include <string.h>

enum { END_OF_WORD = ' ', NO_LETTER = 0 };

static uint32_t absorb(uint32_t digest, uint32_t letter) {
  return (digest ^ letter) * FM_DIGEST_STEP;
}

static uint32_t digest_of_run(const fm_word_reader *reader, size_t letters) {
  uint32_t digest = FM_DIGEST_START;
  for (size_t i = FM_HEAD_LETTERS - letters; i < FM_HEAD_LETTERS; i++)
    digest = absorb(digest, reader->run[i]);
  return digest * FM_DIGEST_STIR;
}

static void add_unspaced(fm_word_reader *reader, uint32_t letter) {
  memmove(reader->run, reader->run + 1, sizeof reader->run - sizeof letter);
  reader->run[FM_HEAD_LETTERS - 1] = letter;
  uint8_t most = letter < 0x3000 ? FM_HEAD_LETTERS : FM_SHORT_RUN;
  reader->run_length = reader->run_length < most ? reader->run_length + 1 : most;
  reader->letters = 0;
  reader->id = (digest_of_run(reader, reader->run_length) & ~FM_STEM_BITS) |
               digest_of_run(reader, MIN(reader->run_length, FM_SHORT_RUN)) >> 8;
}

/* Returns FM_BYTES_USED_UP if there is nothing to report. */
static inline fm_word_event add_spaced(fm_word_reader *reader, uint32_t letter) {
  if (reader->letters == FM_HEAD_LETTERS) return FM_BYTES_USED_UP;
  bool begins = !reader->letters++;
  if (begins) {
    reader->digest = FM_DIGEST_START;
    reader->stem_bytes = reader->run_length = 0;
  }
  bool ends_article = letter == FM_LAM && reader->letters == 2 &&
                      reader->digest == absorb(FM_DIGEST_START, FM_ALEF);
  reader->digest = absorb(reader->digest, letter);
  uint32_t stirred = reader->digest * FM_DIGEST_STIR, before = reader->id;
  bool in_stem = reader->stem_bytes < FM_STEM_BYTES;
  reader->id = (stirred & ~FM_STEM_BITS) | (in_stem ? stirred >> 8 : before & FM_STEM_BITS);
  if (!ends_article) reader->stem_bytes += 1 + (letter >= 0x80) + (letter >= 0x800);
  return begins ? FM_WORD_BEGAN : reader->id != before ? FM_WORD_CHANGED : FM_BYTES_USED_UP;
}

static fm_word_event add(fm_word_reader *reader, uint32_t letter) {
  if (letter == END_OF_WORD) reader->letters = 0;
  if (letter == END_OF_WORD || letter == NO_LETTER) return FM_BYTES_USED_UP;
  if (!FM_IS_UNSPACED(letter)) return add_spaced(reader, letter);
  add_unspaced(reader, letter);
  return FM_WORD_BEGAN;
}

static uint32_t next_pending(fm_word_reader *reader) {
  uint32_t letter = fm_fold_sequences[reader->pending++];
  if (!fm_fold_sequences[reader->pending]) reader->pending = 0;
  return letter;
}

/* The first of what a character folds to. The rest is left pending. */
static uint32_t start_folding(fm_word_reader *reader, uint32_t code) {
  int32_t fold = fm_fold_of(code);
  switch (fm_kind_of_fold(fold)) {
  case FM_ONE_LETTER: return fm_letter_of_fold(fold, code);
  case FM_VANISHES: return NO_LETTER;
  case FM_SEVERAL: reader->pending = (uint16_t)(fold >> 2); return next_pending(reader);
  default: return END_OF_WORD;
  }
}

/* Takes a byte beyond ASCII. The fold table ends a word at surrogates and past U+10FFFF. */
static uint32_t decode(fm_word_reader *reader, uint32_t byte) {
  static const uint32_t least[] = {[2] = 0x80, 0x800, 0x10000};
  if (byte >= 0xC0) {
    bool cut_short = reader->partial_missing, leads = byte < 0xF8;
    reader->partial_length = byte >= 0xF0 ? 4 : byte >= 0xE0 ? 3 : 2;
    reader->partial_missing = leads ? reader->partial_length - 1 : 0;
    reader->partial = byte & 0x7FU >> reader->partial_length;
    return cut_short || !leads ? END_OF_WORD : NO_LETTER;
  }
  if (!reader->partial_missing) return END_OF_WORD;
  reader->partial = reader->partial << 6 | (byte & 0x3F);
  if (--reader->partial_missing) return NO_LETTER;
  if (reader->partial < least[reader->partial_length]) return END_OF_WORD;
  return start_folding(reader, reader->partial);
}

fm_word_event fm_word_read(fm_word_reader *reader, const char **next, const char *end) {
  fm_word_event event = FM_BYTES_USED_UP;
  while (!event && reader->pending) event = add(reader, next_pending(reader));
  const char *at = *next;
  while (!event && at < end) {
    uint32_t byte = (unsigned char)*at++;
    if (byte < 0x80) {
      bool is_letter = (byte | 32) - 'a' < 26;
      if (!is_letter || reader->partial_missing) reader->letters = reader->partial_missing = 0;
      if (is_letter) event = add_spaced(reader, byte | 32);
    } else {
      event = add(reader, decode(reader, byte));
      while (!event && reader->pending) event = add(reader, next_pending(reader));
    }
  }
  *next = at;
  return event;
}

void fm_words_free(fm_words *words) {
  fm_buffer_free(&words->ids);
  fm_buffer_free(&words->places);
}
