#include "added.h"

static uint32_t child_of(const added_set *self, uint32_t node, uint8_t byte) {
  if (!node) return self->roots[byte];
  uint32_t child = self->nodes.items[node].child;
  while (child && self->nodes.items[child].byte != byte) child = self->nodes.items[child].sibling;
  return child;
}

bool added_insert(added_set *self, slice content, added_token token) {
  if (!content.length) return true;
  if (!self->nodes.count && !PUSH(self->nodes, (trie_node){0})) return false;
  uint32_t node = 0;
  for (size_t i = 0; i < content.length; i++) {
    uint8_t byte = content.bytes[i];
    uint32_t child = child_of(self, node, byte);
    if (!child) {
      child = (uint32_t)self->nodes.count;
      trie_node added = {.sibling = self->nodes.items[node].child, .byte = byte};
      if (!PUSH(self->nodes, added)) return false;
      self->nodes.items[node].child = child;
      if (!node) {
        self->roots[self->last_root = byte] = child;
        self->root_count++;
      }
    }
    node = child;
  }
  self->nodes.items[node].is_token = true;
  self->nodes.items[node].token = token;
  if (token.special) return true;
  self->active = true;
  self->takes_space_after |= token.takes_space_after;
  self->starts_with_space |= class_at(content, 0) & CLASS_SPACE;
  return true;
}

static size_t find_root(const added_set *self, slice text, size_t at) {
  if (self->root_count == 1) {
    const uint8_t *found = memchr(text.bytes + at, self->last_root, text.length - at);
    return found ? (size_t)(found - text.bytes) : text.length;
  }
  while (at < text.length && !self->roots[text.bytes[at]]) at++;
  return at;
}

/* Sets `end` only if there is a token. */
static const added_token *longest_at(const added_set *self, slice text, size_t at, size_t *end) {
  const added_token *longest = NULL;
  for (uint32_t node = 0; at < text.length && (node = child_of(self, node, text.bytes[at])); at++)
    if (self->nodes.items[node].is_token) {
      longest = &self->nodes.items[node].token;
      *end = at + 1;
    }
  return longest;
}

const added_token *added_find(const added_set *self, slice content) {
  size_t end = 0;
  const added_token *token = longest_at(self, content, 0, &end);
  return end == content.length ? token : NULL;
}

bool added_next(const added_set *self, slice text, added_match *match) {
  if (!self->active) return false;
  for (size_t start, end = match->end; (start = find_root(self, text, end)) < text.length;) {
    end = start + 1;
    const added_token *token = longest_at(self, text, start, &end);
    if (!token || token->special) continue;

    while (token->takes_space_before && start > match->end &&
           class_at(text, character_before(text, start)) & CLASS_SPACE)
      start = character_before(text, start);

    while (token->takes_space_after && end < text.length && class_at(text, end) & CLASS_SPACE)
      end += character_at(text, end).length;
    *match = (added_match){start, end, token->id};
    return true;
  }
  return false;
}
