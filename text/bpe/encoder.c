/* Leads a text through a tokenizer's stages, and keeps track of where its tokens end. */
#include "model.h"
#include "words.h"

#include <stdlib.h>

struct encoder {
  const tokenizer *source;
  rewriter rewriters[STAGE_COUNT];
  split_context splitting[SPLIT_STEP_LIMIT];
  word_encoder *words;
  number_array ids;
  bool with_ends;
  number_array ends; /* Each level writes them for its own text, and its caller shifts them. */
  const char *failure;
};

static void shift_ends(encoder *self, size_t first, size_t offset) {
  for (size_t i = first; offset && i < self->ends.count; i++) self->ends.items[i] += offset;
}

/* Where a token of `length` bytes ends, when bytes among them were dropped for want of a token. */
static size_t end_past_dropped(const vocabulary *tokens, slice text, size_t at, size_t length) {
  while (length && at < text.length) length -= tokens->byte_tokens[text.bytes[at++]] != NO_TOKEN;
  return at;
}

/* Adds the ends of the ids that have none yet, which came from the text between `at` and `stop`. */
static bool add_ends(encoder *self, slice text, size_t at, size_t stop) {
  const vocabulary *tokens = &self->source->tokens;
  const size_t start = at, count = self->ids.count - self->ends.count;
  if (!RESERVE(self->ends, count)) return false;
  const uint32_t *ids = self->ids.items + self->ends.count;
  uint32_t *ends = self->ends.items + self->ends.count;
  self->ends.count += count;
  for (size_t i = 0; i < count; i++) ends[i] = (uint32_t)(at += tokens->lengths[ids[i]]);
  if (at != stop) {
    at = start;
    for (size_t i = 0; i < count; i++)
      ends[i] = (uint32_t)(at = end_past_dropped(tokens, text, at, tokens->lengths[ids[i]]));
  }
  uint8_t all_bits = 0;
  for (size_t i = start; i < stop; i++) all_bits |= text.bytes[i];
  for (size_t i = 0; all_bits >= 0x80 && i < count; i++)
    while (ends[i] < text.length && is_continuation(text.bytes[ends[i]])) ends[i]++;
  return true;
}

static bool encode_words(encoder *self, slice text, const uint32_t *cuts, size_t count) {
  return words_encode(self->words, text, cuts, count, &self->ids) &&
         (!self->with_ends || add_ends(self, text, cuts[0], cuts[count]));
}

/* Words from the last of several steps, gathered since a few at a time would encode slowly. */
typedef struct {
  slice text;
  size_t count;
  uint32_t cuts[2 * WORD_BATCH];
} gathering;

static bool encode_gathered(encoder *self, gathering *words) {
  bool ok = encode_words(self, words->text, words->cuts, words->count);
  words->cuts[0] = words->cuts[words->count];
  words->count = 0;
  return ok;
}

static bool split_piece(encoder *self, size_t step, gathering *words, size_t start, size_t end) {
  const splitter *steps = &self->source->splitter;
  slice piece = slice_between(words->text, start, end);
  uint32_t cuts[WORD_BATCH + 1];
  cuts[0] = 0;
  for (size_t count; cuts[0] < piece.length; cuts[0] = cuts[count]) {
    if (!(count = split_some(&steps->steps[step], &self->splitting[step], piece, cuts))) {
      self->failure = "the tokenizer's split pattern takes too much work on this text";
      return false;
    }
    if (steps->count == 1) {
      if (!encode_words(self, piece, cuts, count)) return false;
    } else if (step + 1 < steps->count) {
      for (size_t i = 0; i < count; i++)
        if (!split_piece(self, step + 1, words, start + cuts[i], start + cuts[i + 1])) return false;
    } else {
      for (size_t i = 1; i <= count; i++) words->cuts[++words->count] = (uint32_t)start + cuts[i];
      if (words->count >= WORD_BATCH && !encode_gathered(self, words)) return false;
    }
  }
  return true;
}

static bool encode_pieces(encoder *self, slice text) {
  gathering words;
  words.text = text;
  words.count = words.cuts[0] = 0;
  return split_piece(self, 0, &words, 0, text.length) &&
         (!words.count || encode_gathered(self, &words));
}

static bool encode_stage(encoder *self, size_t number, slice text, bool starts_text);

/* Encodes what lies between two added tokens. */
static bool encode_gap(encoder *self, size_t number, slice text, size_t start, size_t end,
                       bool starts_text) {
  if (start >= end) return true;
  starts_text &= start == 0;
  rewrite_rules rules = self->source->stages[number].rules;
  if (number == STAGE_NORMALIZED && self->source->prefix_first_only && !starts_text)
    rules.prefix = PREFIX_NEVER;
  size_t first = self->ends.count;
  slice rewritten;
  if (!rewrite(&self->rewriters[number], rules, slice_between(text, start, end), &rewritten) ||
      !(number == STAGE_RAW ? encode_stage(self, STAGE_NORMALIZED, rewritten, starts_text)
                            : encode_pieces(self, rewritten)))
    return false;
  if (self->ends.count > first)
    rewrite_restore(&self->rewriters[number], self->ends.items + first, self->ends.count - first);
  shift_ends(self, first, start);
  return true;
}

static bool encode_stage(encoder *self, size_t number, slice text, bool starts_text) {
  size_t done = 0;
  for (added_match match = {0}; added_next(&self->source->stages[number].added, text, &match);
       done = match.end)
    if (!encode_gap(self, number, text, done, match.start, starts_text) ||
        !PUSH(self->ids, match.id) || (self->with_ends && !PUSH(self->ends, (uint32_t)match.end)))
      return false;
  return encode_gap(self, number, text, done, text.length, starts_text);
}

static const char *encode(void *opaque, const char *text, size_t length, bool with_ends,
                          flipmark_tokens *out) {
  encoder *self = opaque;
  if (length > FLIPMARK_TEXT_LIMIT) return "the text is over 1 GiB; cut it into parts";
  self->ids.count = self->ends.count = 0;
  self->with_ends = with_ends;
  self->failure = OUT_OF_MEMORY;
  if (length && !encode_stage(self, STAGE_RAW, (slice){(const uint8_t *)text, length}, true))
    return self->failure;
  *out = (flipmark_tokens){(const flipmark_token *)self->ids.items,
                           with_ends ? self->ends.items : NULL, self->ids.count};
  return NULL;
}

encoder *encoder_new(const tokenizer *source) {
  encoder *self = calloc(1, sizeof *self);
  if (!self) return NULL;
  self->source = source;
  for (size_t i = 0; i < SPLIT_STEP_LIMIT; i++) self->splitting[i].tokens = &source->tokens;
  if ((self->words = words_new(&source->tokens)) && RESERVE(self->ids, 1) && RESERVE(self->ends, 1))
    return self;
  encoder_free(self);
  return NULL;
}

flipmark_tokenizer encoder_callback(encoder *self) {
  return (flipmark_tokenizer){sizeof(flipmark_tokenizer), self, encode};
}

void encoder_free(encoder *self) {
  if (!self) return;
  for (size_t i = 0; i < STAGE_COUNT; i++) rewriter_free(&self->rewriters[i]);
  for (size_t i = 0; i < SPLIT_STEP_LIMIT; i++) regex_memory_free(self->splitting[i].memory);
  words_free(self->words);
  free(self->ids.items);
  free(self->ends.items);
  free(self);
}
