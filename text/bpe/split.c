#include "split.h"

#include "gapped.h"
#include "patterns.h"
#include "spellings.h"

bool splitter_add(splitter *self, split_kind kind, char *error) {
  if (self->count == SPLIT_STEP_LIMIT)
    return UNSUPPORTED(error, "a pre-tokenizer of more than %d steps", SPLIT_STEP_LIMIT);
  self->steps[self->count++] = (struct split_step){kind, NULL};
  return true;
}

bool splitter_add_pattern(splitter *self, const char *pattern, bool is_ours, char *error) {
  split_kind kind = pattern_kind(pattern);
  if (kind == SPLIT_GPT2 && self->count && self->steps[self->count - 1].kind == SPLIT_DIGITS) {
    self->count--;
    kind = SPLIT_DIGITS_GPT2;
  }
  if (!splitter_add(self, kind, error)) return false;
  return kind != SPLIT_PATTERN || (self->steps[self->count - 1].pattern =
                                       regex_compile(pattern_for_host(pattern), is_ours, error));
}

void splitter_free(splitter *self) {
  for (size_t i = 0; i < self->count; i++) regex_free(self->steps[i].pattern);
}

static size_t digits_end(slice text, size_t at, bool alone) {
  uint8_t digit = class_at(text, at) & CLASS_DIGIT;
  do at += character_at(text, at).length;
  while (!(alone && digit) && at < text.length && (class_at(text, at) & CLASS_DIGIT) == digit);
  return at;
}

static size_t next_space(const vocabulary *unless_joined, slice text, size_t at) {
  while (++at < text.length)
    if (text.bytes[at] == ' ' &&
        !(unless_joined && unless_joined->byte_junctions[text.bytes[at - 1] << 8 | ' ']))
      break;
  return at;
}

size_t split_some(const struct split_step *step, split_context *context, slice text,
                  uint32_t *cuts) {
  split_kind kind = step->kind;
  if (kind >= SPLIT_GPT2) return pattern_split(kind, text, cuts);
  if (kind >= SPLIT_TRIPLES) return gapped_split(kind, text, cuts);
  if (kind == SPLIT_PATTERN) return regex_split(step->pattern, &context->memory, text, cuts);
  size_t count = 0;
  for (size_t at = cuts[0]; count < WORD_BATCH && at < text.length; cuts[++count] = (uint32_t)at)
    at = kind == SPLIT_DIGITS || kind == SPLIT_DIGIT_RUNS
             ? digits_end(text, at, kind == SPLIT_DIGITS)
             : next_space(kind == SPLIT_SAFE_SPACES ? context->tokens : NULL, text, at);
  return count;
}
