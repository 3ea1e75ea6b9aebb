/* Leads a text through a tokenizer's stages, and keeps track of where its tokens end. */
#include "model.h"
#include "words.h"

#include <stdlib.h>

struct encoder {
  const tokenizer *source;
  rewriter rewriters[STAGE_COUNT];
  split_context splitting;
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
  const number_array *ids = &self->ids;
  const vocabulary *tokens = &self->source->tokens;
  bool drops = vocabulary_drops_bytes(tokens, slice_between(text, at, stop));
  if (!RESERVE(self->ends, ids->count - self->ends.count)) return false;
  for (size_t i = self->ends.count; i < ids->count; i++) {
    size_t length = tokens->lengths[ids->items[i]];
    size_t end = at = drops ? end_past_dropped(tokens, text, at, length) : at + length;
    while (end < text.length && is_continuation(text.bytes[end])) end++;
    self->ends.items[i] = (uint32_t)end;
  }
  self->ends.count = ids->count;
  return true;
}

static bool encode_pieces(encoder *self, size_t step, slice text) {
  const splitter *steps = &self->source->splitter;
  uint32_t cuts[WORD_BATCH + 1];
  cuts[0] = 0;
  for (size_t count; cuts[0] < text.length; cuts[0] = cuts[count]) {
    if (!(count = split_some(&steps->steps[step], &self->splitting, text, cuts))) {
      self->failure = "the tokenizer's split pattern takes too much work on this text";
      return false;
    }
    if (step + 1 == steps->count) {
      if (!words_encode(self->words, text, cuts, count, &self->ids) ||
          (self->with_ends && !add_ends(self, text, cuts[0], cuts[count])))
        return false;
      continue;
    }
    for (size_t i = 0; i < count; i++) {
      size_t first = self->ends.count;
      if (!encode_pieces(self, step + 1, slice_between(text, cuts[i], cuts[i + 1]))) return false;
      shift_ends(self, first, cuts[i]);
    }
  }
  return true;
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
                            : encode_pieces(self, 0, rewritten)))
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
  self->splitting.tokens = &source->tokens;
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
  regex_memory_free(self->splitting.memory);
  words_free(self->words);
  free(self->ids.items);
  free(self->ends.items);
  free(self);
}
