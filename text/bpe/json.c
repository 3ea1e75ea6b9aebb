/* The settings of a tokenizer.json. Whatever is not known to give the same ids is refused. */
#include "json_tables.h"
#include "model.h"

#include <ctype.h>

/* "" if there is no such string. */
static const char *text_in(node object, const char *name) {
  return (const char *)node_text(node_member(object, name)).bytes;
}

static bool has_text(node object, const char *name, const char *text) {
  return slice_is(node_text(node_member(object, name)), text);
}

static node_kind kind_in(node object, const char *name) {
  return node_kind_of(node_member(object, name));
}

static bool is_on(node object, const char *name) { return kind_in(object, name) == NODE_TRUE; }
static bool is_off(node object, const char *name) { return kind_in(object, name) == NODE_FALSE; }

static bool matches_space(node step) {
  return has_text(node_member(step, "pattern"), "String", " ");
}

typedef struct {
  tokenizer *made;
  const char *list; /* What a sequence calls its steps. */
  bool (*read)(tokenizer *self, node step, char *error);
  char *error;
} step_reader;

/* Reads a step, none, or each of a sequence. */
static bool read_steps(void *context, UNUSED slice name, node step) {
  const step_reader *reader = context;
  if (node_kind_of(step) == NODE_NULL) return true;
  return has_text(step, "type", "Sequence") && kind_in(step, reader->list) == NODE_LIST
             ? node_each(node_member(step, reader->list), read_steps, context)
             : reader->read(reader->made, step, reader->error);
}

static bool read_normalizer(tokenizer *self, node step, char *error) {
  rewrite_rules *rules = &self->stages[STAGE_RAW].rules;
  if (has_text(step, "type", "NFC") && !rules->marks_spaces && !rules->prefix)
    rules->compose = true;
  else if (has_text(step, "type", "Prepend") && has_text(step, "prepend", SPACE_MARK) &&
           !rules->compose && !rules->prefix)
    rules->prefix = PREFIX_ALWAYS;
  else if (has_text(step, "type", "Replace") && matches_space(step) &&
           has_text(step, "content", SPACE_MARK) && !rules->compose)
    rules->marks_spaces = true;
  else
    return UNSUPPORTED(error, "its normalizer '%.60s'", text_in(step, "type"));
  return true;
}

static bool marks_spaces(const tokenizer *self) {
  return self->stages[STAGE_RAW].rules.marks_spaces ||
         self->stages[STAGE_NORMALIZED].rules.marks_spaces;
}

static bool read_byte_level(tokenizer *self, node step, char *error) {
  if (marks_spaces(self) || (is_on(step, "add_prefix_space") && self->splitter.count))
    return UNSUPPORTED(error, "its pre-tokenizer '%s', after the steps before it,", "ByteLevel");
  self->tokens.byte_level = true;
  if (is_on(step, "add_prefix_space"))
    self->stages[STAGE_NORMALIZED].rules.prefix = PREFIX_IF_MISSING;
  return is_off(step, "use_regex") ||
         splitter_add_pattern(&self->splitter, PATTERN_GPT2, true, error);
}

static bool read_metaspace(tokenizer *self, node step, char *error) {
  if (!has_text(step, "replacement", SPACE_MARK) || self->splitter.count || marks_spaces(self))
    return UNSUPPORTED(error, "its pre-tokenizer '%s', with these settings,", "Metaspace");
  bool never = has_text(step, "prepend_scheme", "never") || is_off(step, "add_prefix_space");
  self->stages[STAGE_NORMALIZED].rules =
      (rewrite_rules){.marks_spaces = true, .prefix = never ? PREFIX_NEVER : PREFIX_IF_MISSING};
  self->prefix_first_only = has_text(step, "prepend_scheme", "first");
  return is_off(step, "split") || splitter_add(&self->splitter, SPLIT_SPACES, error);
}

static bool read_split(tokenizer *self, node step, char *error) {
  bool inverted = is_on(step, "invert");
  /* Gemma splits at spaces when none are left. */
  if (marks_spaces(self) && matches_space(step) && !inverted) return true;
  slice spelled = node_text(node_member(node_member(step, "pattern"), "Regex"));
  const char *pattern = (const char *)spelled.bytes;
  if (!*pattern || strlen(pattern) != spelled.length || marks_spaces(self))
    return UNSUPPORTED(error, "its pre-tokenizer '%s', with this pattern,", "Split");
  if (!splitter_add_pattern(&self->splitter, pattern, false, error)) return false;
  bool gapless = self->splitter.steps[self->splitter.count - 1].kind >= SPLIT_GPT2;
  return has_text(step, "behavior", "Isolated") ||
         (has_text(step, "behavior", "Removed") && inverted && gapless) ||
         UNSUPPORTED(error, "its split behavior '%.60s'", text_in(step, "behavior"));
}

static bool read_pre_tokenizer(tokenizer *self, node step, char *error) {
  if (self->tokens.byte_level)
    return UNSUPPORTED(error, "its pre-tokenizer '%.60s', after ByteLevel,", text_in(step, "type"));
  if (has_text(step, "type", "ByteLevel")) return read_byte_level(self, step, error);
  if (has_text(step, "type", "Metaspace")) return read_metaspace(self, step, error);
  if (has_text(step, "type", "Split")) return read_split(self, step, error);
  if (has_text(step, "type", "Digits"))
    return splitter_add(&self->splitter,
                        is_on(step, "individual_digits") ? SPLIT_DIGITS : SPLIT_DIGIT_RUNS, error);
  return UNSUPPORTED(error, "its pre-tokenizer '%.60s'", text_in(step, "type"));
}

static bool check_model_type(node model, char *error) {
  if (!kind_in(model, "vocab"))
    return FAILED(error, "it has no 'model' with a 'vocab', so it is no tokenizer.json; give the "
                         "file of that name, a GGUF file or the model's hub name");
  /* Old files leave the type out. */
  const char *type = text_in(model, "type");
  if (!*type)
    type = kind_in(model, "merges")                     ? "BPE"
           : kind_in(model, "vocab") == NODE_LIST       ? "Unigram"
           : kind_in(model, "max_input_chars_per_word") ? "WordPiece"
                                                        : "WordLevel";
  return !strcmp(type, "BPE") || UNSUPPORTED(error, "its model '%.60s'", type);
}

static bool read_model(tokenizer *self, node model, char *error) {
  vocabulary *tokens = &self->tokens;
  if (!json_read_tables(tokens, model, error)) return false;
  if (node_number(node_member(model, "dropout")) != 0)
    return UNSUPPORTED(error, "its setting '%s'", "dropout");
  static const char *const affixes[] = {"continuing_subword_prefix", "end_of_word_suffix"};
  for (size_t i = 0; i < LENGTH_OF(affixes); i++)
    if (*text_in(model, affixes[i])) return UNSUPPORTED(error, "its setting '%s'", affixes[i]);
  if (!tokens->byte_level && !(marks_spaces(self) && is_on(model, "byte_fallback")))
    return UNSUPPORTED(error, "BPE with %s", "neither ByteLevel nor SentencePiece's byte_fallback");
  rewrite_rules normalizer = self->stages[STAGE_RAW].rules;
  if (normalizer.prefix && !normalizer.marks_spaces)
    return UNSUPPORTED(error, "its normalizer '%s', without Replace,", "Prepend");
  tokens->whole_words = is_on(model, "ignore_merges");
  if (tokens->whole_words && !tokens->byte_level)
    return UNSUPPORTED(error, "its setting '%s', without ByteLevel,", "ignore_merges");
  if (!vocabulary_finish(tokens, error)) return false;
  if (tokens->lacks_bytes && (*text_in(model, "unk_token") || is_on(model, "byte_fallback")))
    return UNSUPPORTED(error, "a ByteLevel vocabulary that lacks bytes and has %s",
                       "an unk_token or byte_fallback");
  return true;
}

typedef struct {
  tokenizer *made;
  uint32_t next_id;
  rewriter normalizer;
  char *error;
} added_reader;

static bool read_added_token(void *context, UNUSED slice name, node entry) {
  added_reader *reader = context;
  tokenizer *self = reader->made;
  char *error = reader->error;
  if (kind_in(entry, "content") != NODE_TEXT)
    return DAMAGED(error, "%s", "an added token has no content");
  slice content = node_text(node_member(entry, "content"));
  if (!content.length) return true;
  added_token token = {vocabulary_find(&self->tokens, content), is_on(entry, "special"),
                       is_on(entry, "lstrip"), is_on(entry, "rstrip")};
  /* `tokenizers` numbers new tokens itself, whatever ids the file gives them. */
  if (token.id == NO_TOKEN) token.id = reader->next_id++;
  if (token.id >= self->added_limit) self->added_limit = token.id + 1;
  if (token.id >= TOKEN_LIMIT || content.length > SPELLING_LIMIT ||
      (is_on(entry, "single_word") && !token.special))
    return UNSUPPORTED(error, "the added token '%.*s', which is single_word or past a limit,",
                       SHOWN(content));
  size_t number = is_on(entry, "normalized") ? STAGE_NORMALIZED : STAGE_RAW;
  if (number == STAGE_NORMALIZED && self->stages[STAGE_RAW].rules.marks_spaces && !token.special &&
      (token.takes_space_before || token.takes_space_after))
    return UNSUPPORTED(error, "the added token '%.*s', which is normalized and strips spaces,",
                       SHOWN(content));
  return ((number == STAGE_RAW ||
           rewrite(&reader->normalizer, self->stages[STAGE_RAW].rules, content, &content)) &&
          added_insert(&self->stages[number].added, content, token)) ||
         FAILED(error, OUT_OF_MEMORY);
}

static bool read_added_tokens(tokenizer *self, node list, char *error) {
  added_reader reader = {self, (uint32_t)self->tokens.token_count, .error = error};
  bool ok = node_each(list, read_added_token, &reader);
  rewriter_free(&reader.normalizer);
  /* `tokenizers` would encode that white space twice. */
  for (size_t i = 0; ok && i < STAGE_COUNT; i++)
    if (self->stages[i].added.takes_space_after && self->stages[i].added.starts_with_space)
      return UNSUPPORTED(error, "an added token with %s, beside one that starts with white space,",
                         "rstrip");
  return ok;
}

static bool read_root(void *context, slice name, node root) {
  tokenizer *self = ((step_reader *)context)->made;
  char *error = ((step_reader *)context)->error;
  step_reader normalizers = {self, "normalizers", read_normalizer, error},
              pre_tokenizers = {self, "pretokenizers", read_pre_tokenizer, error};
  node model = node_member(root, "model");
  return check_model_type(model, error) &&
         read_steps(&normalizers, name, node_member(root, "normalizer")) &&
         read_steps(&pre_tokenizers, name, node_member(root, "pre_tokenizer")) &&
         read_model(self, model, error) &&
         read_added_tokens(self, node_member(root, "added_tokens"), error);
}

bool read_json(tokenizer *self, slice file, char *error) {
  if (slice_starts_with(file, slice_of("\xEF\xBB\xBF"))) file = slice_between(file, 3, file.length);
  size_t start = 0;
  while (start < file.length && isspace(file.bytes[start])) start++;
  if (!slice_starts_with(slice_between(file, start, file.length), slice_of("{")))
    return FAILED(error, "it is neither a tokenizer.json in UTF-8 nor a GGUF file; give one of "
                         "those, or the model's hub name");
  if (file.length > TOKENIZER_JSON_LIMIT)
    return FAILED(error, "it is over 256 MiB, as no tokenizer.json is; is it the right file?");
  return host_read_json(file, read_root, &(step_reader){self, .error = error}, error);
}
