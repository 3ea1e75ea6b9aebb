/* The vocabulary in a GGUF file's metadata, read as the tokenizer.json that it was made from. */
#include "families.h"
#include "model.h"

#include <math.h>
#include <stdlib.h>

enum { TYPE_U32 = 4, TYPE_I32 = 5, TYPE_F32 = 6, TYPE_BOOL = 7, TYPE_STRING = 8, TYPE_ARRAY = 9 };
enum { TOKEN_NORMAL = 1, TOKEN_UNKNOWN, TOKEN_CONTROL, TOKEN_USER_DEFINED };

/* ---- Metadata ---- */

/* What is left to read. Once that has run out, every read gives nothing. */
typedef struct {
  slice left;
  bool failed;
} cursor;

static slice take(cursor *self, uint64_t length) {
  self->failed |= length > self->left.length;
  slice taken = {self->left.bytes, self->failed ? 0 : length};
  self->left = slice_between(self->left, taken.length, self->left.length);
  return taken;
}

static uint64_t take_number(cursor *self, size_t size) {
  uint64_t value = 0;
  slice taken = take(self, size);
  memcpy(&value, taken.bytes, taken.length);
  return value;
}

static slice take_string(cursor *self) { return take(self, take_number(self, 8)); }

/* A single value counts as an array of one. A missing one has a count of 0. */
typedef struct {
  uint64_t type, count;
  cursor items;
} value;

static value take_value(cursor *self) {
  static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
  value taken = {.type = take_number(self, 4), .count = 1};
  if (taken.type == TYPE_ARRAY) {
    taken.type = take_number(self, 4);
    taken.count = take_number(self, 8);
  }
  taken.items = *self;
  if (taken.type >= LENGTH_OF(sizes) || taken.type == TYPE_ARRAY || taken.count > self->left.length)
    self->failed = true;
  else if (taken.type != TYPE_STRING)
    take(self, taken.count * sizes[taken.type]);
  else
    for (uint64_t i = 0; i < taken.count && !self->failed; i++) take_string(self);
  return taken;
}

typedef struct {
  value model, pre, tokens, types, scores, merges, space_prefix, removes_spaces, character_map;
} metadata;

static bool read_metadata(slice file, metadata *found, char *error) {
  enum { ANY_TYPE = -1 };
  const struct {
    const char *name;
    int type;
    value *place;
  } wanted[] = {
      {"tokenizer.ggml.model", TYPE_STRING, &found->model},
      {"tokenizer.ggml.pre", TYPE_STRING, &found->pre},
      {"tokenizer.ggml.tokens", TYPE_STRING, &found->tokens},
      {"tokenizer.ggml.token_type", TYPE_I32, &found->types},
      {"tokenizer.ggml.scores", TYPE_F32, &found->scores},
      {"tokenizer.ggml.merges", TYPE_STRING, &found->merges},
      {"tokenizer.ggml.add_space_prefix", TYPE_BOOL, &found->space_prefix},
      {"tokenizer.ggml.remove_extra_whitespaces", TYPE_BOOL, &found->removes_spaces},
      {"tokenizer.ggml.precompiled_charsmap", ANY_TYPE, &found->character_map},
  };
  cursor at = {file, false};
  take(&at, 4);
  uint64_t version = take_number(&at, 4);
  if (!at.failed && version != 2 && version != 3)
    return FAILED(error, "only little-endian GGUF of version 2 or 3 is supported; give the "
                         "model's tokenizer.json or hub name");
  take(&at, 8); /* The number of tensors. */
  for (uint64_t left = take_number(&at, 8); left && !at.failed; left--) {
    slice name = take_string(&at);
    value taken = take_value(&at);
    for (size_t i = 0; i < LENGTH_OF(wanted) && !at.failed; i++) {
      if (!slice_is(name, wanted[i].name)) continue;
      if (wanted[i].type != ANY_TYPE && taken.type != (uint64_t)wanted[i].type)
        return DAMAGED(error, "%s has the wrong type", wanted[i].name);
      *wanted[i].place = taken;
    }
  }
  if (at.failed)
    return DAMAGED(error, "its metadata breaks off at byte %zu", file.length - at.left.length);
  if (!found->model.count || !found->tokens.count)
    return FAILED(error, "it holds no vocabulary; give the model's main GGUF file, or its first "
                         "part if it has several");
  if (found->types.count && found->types.count != found->tokens.count)
    return DAMAGED(error, "%s", "its tokens and their types differ in number");
  return true;
}

static bool flag_of(value flag, bool otherwise) {
  return flag.count ? take_number(&flag.items, 1) != 0 : otherwise;
}

static uint64_t type_of(const metadata *found, size_t id) {
  cursor types = found->types.items;
  if (!found->types.count) return TOKEN_NORMAL;
  take(&types, 4 * id);
  return take_number(&types, 4);
}

/* ---- Tokens and merges ---- */

static bool read_tokens(tokenizer *self, const metadata *found, char *error) {
  cursor spellings = found->tokens.items;
  for (uint32_t id = 0; id < found->tokens.count; id++) {
    slice spelled = take_string(&spellings);
    uint64_t type = type_of(found, id);
    if (!vocabulary_add_token(&self->tokens, spelled, id, error)) return false;
    if (type < TOKEN_UNKNOWN || type > TOKEN_USER_DEFINED) continue;
    added_token token = {.id = id, .special = type != TOKEN_USER_DEFINED};
    if (!added_insert(&self->stages[STAGE_RAW].added, spelled, token))
      return FAILED(error, OUT_OF_MEMORY);
  }
  return vocabulary_index(&self->tokens, error);
}

static bool read_merges(tokenizer *self, value merges, char *error) {
  if (!merges.count) return DAMAGED(error, "%s", "it has no merges");
  for (uint64_t i = 0; i < merges.count; i++)
    if (!vocabulary_add_merge_line(&self->tokens, take_string(&merges.items), error)) return false;
  return true;
}

typedef struct {
  float score;
  uint32_t id;
  uint32_t left_characters, right_characters, cut;
} scored_merge;
typedef ARRAY(scored_merge) scored_merges;

/* The order in which transformers lists them: the best score first, then the longest parts. */
static int by_score(const void *a, const void *b) {
  const scored_merge *x = a, *y = b;
  if (x->score != y->score) return x->score > y->score ? -1 : 1;
  if (x->left_characters != y->left_characters)
    return x->left_characters > y->left_characters ? -1 : 1;
  if (x->right_characters != y->right_characters)
    return x->right_characters > y->right_characters ? -1 : 1;
  return x->id < y->id ? -1 : 1;
}

static bool list_cuts(const vocabulary *tokens, scored_merge merge, scored_merges *list) {
  slice whole = vocabulary_spelling(tokens, merge.id);
  for (size_t i = 0; i < whole.length; i++)
    merge.right_characters += !is_continuation(whole.bytes[i]);
  for (; merge.cut < whole.length; merge.cut++) {
    if (is_continuation(whole.bytes[merge.cut])) continue;
    if (vocabulary_find(tokens, slice_between(whole, 0, merge.cut)) != NO_TOKEN &&
        vocabulary_find(tokens, slice_between(whole, merge.cut, whole.length)) != NO_TOKEN &&
        !PUSH(*list, merge))
      return false;
    merge.left_characters++;
    merge.right_characters--;
  }
  return true;
}

/* SentencePiece lists no merges: any two tokens that spell a third merge, by the third's score. */
static bool derive_merges(vocabulary *tokens, const metadata *found, char *error) {
  if (found->scores.count != found->tokens.count)
    return DAMAGED(error, "%s", "its tokens and their scores differ in number");
  scored_merges list = {0};
  bool ok = true, scores_vary = false;
  for (uint32_t id = 0; ok && id < found->tokens.count; id++) {
    scored_merge merge = {.id = id};
    memcpy(&merge.score, found->scores.items.left.bytes + 4 * (size_t)id, 4);
    if (isnan(merge.score))
      ok = DAMAGED(error, "the score of token %u is no number", id);
    else if (type_of(found, id) == TOKEN_NORMAL)
      ok = list_cuts(tokens, merge, &list) || FAILED(error, OUT_OF_MEMORY);
  }
  if (ok && list.count) {
    qsort(list.items, list.count, sizeof *list.items, by_score);
    scores_vary = list.items[0].score != list.items[list.count - 1].score;
  }
  if (ok && !scores_vary)
    ok = FAILED(error, "its scores do not say in what order tokens merge; give the model's "
                       "tokenizer.json or hub name");
  for (size_t i = 0; ok && i < list.count; i++) {
    slice whole = vocabulary_spelling(tokens, list.items[i].id);
    ok = vocabulary_add_merge(tokens, slice_between(whole, 0, list.items[i].cut),
                              slice_between(whole, list.items[i].cut, whole.length), error);
  }
  free(list.items);
  return ok;
}

/* ---- Pre-tokenizers ---- */

static bool read_pre_tokenizer(tokenizer *self, value pre, char *error) {
  slice name = pre.count ? take_string(&pre.items) : slice_of("");
  /* llama.cpp then splits in a way that no model learnt, so no key would suit both it and the
   * model's own text. Only mending the file helps. */
  if (!name.length || slice_is(name, "default"))
    return FAILED(error,
                  "it names no pre-tokenizer, so it was converted before May 2024 and llama.cpp "
                  "splits its text wrongly too; download a newer GGUF file of the model, or mend "
                  "this one with 'pip install gguf' and 'gguf-new-metadata --pre-tokenizer NAME "
                  "old.gguf new.gguf', where NAME is llama-bpe for Llama 3, qwen2, phi-2, gpt-2, "
                  "starcoder, command-r, deepseek-coder, falcon, mpt or olmo");
  const family *found = family_named(name);
  if (!found)
    return FAILED(error,
                  "its pre-tokenizer '%.*s' is not supported; give the model's tokenizer.json or "
                  "hub name, or make a word key, which needs no tokenizer",
                  SHOWN(name));
  self->tokens.byte_level = found->steps[0];
  self->tokens.whole_words = found->whole_words;
  self->stages[STAGE_RAW].rules =
      (rewrite_rules){.compose = found->composes, .marks_spaces = !found->steps[0]};
  bool ok = !found->digits_first || splitter_add(&self->splitter, SPLIT_DIGITS, error);
  for (size_t i = 0; ok && i < FAMILY_STEPS && found->steps[i]; i++)
    ok = splitter_add_pattern(&self->splitter, found->steps[i], true, error);
  return ok;
}

bool read_gguf(tokenizer *self, slice file, char *error) {
  metadata found = {0};
  if (!read_metadata(file, &found, error)) return false;
  slice model = take_string(&found.model.items);
  bool by_scores = slice_is(model, "llama");
  if (slice_is(model, "gpt2")) {
    if (!read_pre_tokenizer(self, found.pre, error)) return false;
  } else if (by_scores || slice_is(model, "gemma4")) {
    if (found.character_map.count || flag_of(found.removes_spaces, false))
      return FAILED(error, "its SentencePiece normalizer is not supported; give the model's "
                           "tokenizer.json or hub name");
    self->stages[STAGE_RAW].rules = (rewrite_rules){
        .marks_spaces = true,
        .prefix = flag_of(found.space_prefix, by_scores) ? PREFIX_ALWAYS : PREFIX_NEVER};
  } else {
    return UNSUPPORTED(error, "its tokenizer model '%.*s'", SHOWN(model));
  }
  return read_tokens(self, &found, error) &&
         (by_scores ? derive_merges(&self->tokens, &found, error)
                    : read_merges(self, found.merges, error)) &&
         vocabulary_finish(&self->tokens, error);
}
