/* The two great tables of a tokenizer.json. */
#include "json_tables.h"

typedef struct {
  vocabulary *tokens;
  char *error;
} reader;

static bool read_token(void *context, slice spelled, node id) {
  const reader *self = context;
  double number = node_number(id);
  if (node_kind_of(id) != NODE_NUMBER || !(number >= 0 && number < 0x1p63) ||
      number != (double)(uint64_t)number)
    return DAMAGED(self->error, "the token '%.*s' has no id", SHOWN(spelled));
  return vocabulary_add_token(self->tokens, spelled, (uint64_t)number, self->error);
}

typedef struct {
  slice parts[2];
  size_t count;
} merge_pair;

static bool read_part(void *context, UNUSED slice name, node part) {
  merge_pair *pair = context;
  if (pair->count == 2 || node_kind_of(part) != NODE_TEXT) return false;
  pair->parts[pair->count++] = node_text(part);
  return true;
}

static bool read_merge(void *context, UNUSED slice name, node merge) {
  const reader *self = context;
  node_kind kind = node_kind_of(merge);
  if (kind == NODE_TEXT)
    return vocabulary_add_merge_line(self->tokens, node_text(merge), self->error);
  merge_pair pair = {0};
  if (kind != NODE_LIST || !node_each(merge, read_part, &pair) || pair.count != 2)
    return DAMAGED(self->error, "%s", "a merge is no pair");
  return vocabulary_add_merge(self->tokens, pair.parts[0], pair.parts[1], self->error);
}

bool json_read_tables(vocabulary *tokens, node model, char *error) {
  node table = node_member(model, "vocab"), merges = node_member(model, "merges");
  if (node_kind_of(table) != NODE_OBJECT || node_kind_of(merges) != NODE_LIST)
    return DAMAGED(error, "%s", "its model lacks tokens or merges");
  reader self = {tokens, error};
  return node_each(table, read_token, &self) && vocabulary_index(tokens, error) &&
         node_each(merges, read_merge, &self);
}
