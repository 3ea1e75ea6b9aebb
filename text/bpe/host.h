/* What the encoder takes from the program that links it, so that it needs no library itself. The
 * command answers with simdjson, utf8proc and PCRE2, and the Python module with Python's own. */
#pragma once

#include "support.h"

/* ---- JSON ---- */

/* A value in a parsed file. Zeros stand for one that is missing. */
typedef struct {
  const void *owner;
  size_t place;
} node;

typedef enum {
  NODE_NULL, /* Or missing. */
  NODE_FALSE,
  NODE_TRUE,
  NODE_NUMBER,
  NODE_TEXT,
  NODE_LIST,
  NODE_OBJECT
} node_kind;

/* `name` is empty in a list. Returning false ends the walk. */
typedef bool node_visitor(void *context, slice name, node value);

/* Hands the root to `read`. Nodes last until it returns. */
bool host_read_json(slice file, node_visitor *read, void *context, char *error);
node_kind node_kind_of(node value);
/* For a value of another kind, these give a missing node, "", 0 and no visit. */
node node_member(node object, const char *name);
slice node_text(node value); /* A NUL follows it. */
double node_number(node value);
bool node_each(node container, node_visitor *visit, void *context);

/* ---- Unicode's normalization data ---- */

enum { MOST_PARTS = 8 };
typedef struct normal_forms normal_forms;

/* One thread's access, for the length of one text. The closing is false if any look-up failed. */
normal_forms *normal_forms_open(void);
bool normal_forms_close(normal_forms *self);
/* Writes a character's full canonical decomposition, and returns its length. */
size_t normal_decompose(normal_forms *self, uint32_t code, uint32_t parts[MOST_PARTS]);
uint32_t normal_combining_class(normal_forms *self, uint32_t code);
/* 0 if the two do not compose. */
uint32_t normal_compose(normal_forms *self, uint32_t starter, uint32_t next);

/* ---- Split patterns that are not matched by hand ---- */

typedef struct regex regex;
typedef struct regex_memory regex_memory;

/* The pattern is in Oniguruma's syntax, and if it `is_ours` it lasts for ever. NULL on failure. */
regex *regex_compile(const char *pattern, bool is_ours, char *error);
/* Like split_some. `memory` starts as NULL, and is one thread's, for this pattern alone. */
size_t regex_split(const regex *self, regex_memory **memory, slice text, uint32_t *cuts);
void regex_free(regex *self);
void regex_memory_free(regex_memory *memory);
