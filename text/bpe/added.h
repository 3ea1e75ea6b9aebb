/* Added tokens, which are found in the text before it is split into words. */
#pragma once

#include "unicode.h"

typedef struct {
  uint32_t id;
  bool special; /* Read as plain text, though it hides any added token that it overlaps. */
  bool takes_space_before, takes_space_after;
} added_token;

typedef struct {
  uint32_t child, sibling; /* 0: none. */
  uint8_t byte;
  bool is_token;
  added_token token;
} trie_node;

typedef struct {
  ARRAY(trie_node) nodes;
  uint32_t roots[256];
  size_t root_count;
  uint8_t last_root;
  bool active;                               /* Some token is not special. */
  bool takes_space_after, starts_with_space; /* Some such token does. */
} added_set;

typedef struct {
  size_t start, end; /* With the spaces that it takes. */
  uint32_t id;
} added_match;

/* False if memory ran out. */
bool added_insert(added_set *self, slice content, added_token token);
/* NULL if no token is exactly this. */
const added_token *added_find(const added_set *self, slice content);
/* Moves `match`, which starts as zeros, to the next token: the leftmost, then the longest. */
bool added_next(const added_set *self, slice text, added_match *match);
